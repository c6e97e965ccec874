//! Closures written in `main` see each request's values over their own.

use std::sync::Arc;
use std::sync::mpsc::channel;

use context_runtime::{context, entry_context, scope};
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::BoxFuture;
use rayon::ThreadPool;
use tokio::runtime::Runtime;

use crate::support::*;

struct Config(u32);

#[test]
fn a_handler_sees_its_request_and_a_future_of_mains_keeps_its_own() {
    type Handler = Arc<dyn Fn() -> BoxFuture<'static, [u32; 3]> + Send + Sync>;

    #[entry_context(init = Tenant(id))]
    async fn handle(id: u32, handler: Handler) -> [u32; 3] {
        handler().await
    }
    async fn serve(handler: Handler) {
        for id in 1..4 {
            let handler = handler.clone();
            let task = tokio::spawn(async move { handle(id, handler).await });
            assert_eq!(task.await.unwrap(), [id, 7, 0]);
        }
    }
    #[tokio::main]
    #[entry_context(init = Config(7), init = Tenant(0))]
    async fn main() {
        let refresh = query().shared();
        serve(Arc::new(move || {
            let refresh = refresh.clone();
            async move { [query().await, context!(Config).0, refresh.await] }.boxed()
        }))
        .await;
    }

    main();
}

#[test]
fn on_a_server_with_a_thread_for_each_request() {
    #[entry_context(init = Tenant(id))]
    fn handle(id: u32, handler: &Job) -> u32 {
        handler.0()
    }
    fn serve(handler: Job, other: impl AsyncFn() -> u32 + Sync) -> [u32; 3] {
        [
            elsewhere(|| handle(1, &handler)),
            elsewhere(|| block_on(scope(Tenant(2), async { other().await }))),
            elsewhere(&handler.0),
        ]
    }
    #[entry_context(init = Config(70), init = Tenant(0))]
    fn main() -> [u32; 3] {
        serve(Job(Box::new(|| context!(Config).0 + tenant())), async || query().await)
    }

    assert_eq!(main(), [71, 2, 70]);
}

#[test]
fn but_not_in_a_task_that_a_request_drives_by_chance() {
    #[entry_context(init = Tenant(2))]
    fn drive(runtime: &Runtime) {
        runtime.block_on(tokio::task::yield_now());
    }
    fn start(runtime: &Runtime, work: impl FnOnce() -> u32 + Send + 'static) -> u32 {
        let task = runtime.spawn(async { work() });
        elsewhere(|| drive(runtime));
        assert!(task.is_finished());
        runtime.block_on(task).unwrap()
    }
    #[entry_context(init = Tenant(0))]
    fn main() -> u32 {
        start(&one_thread_runtime(), || tenant() + 10)
    }

    assert_eq!(main(), 10);
}

#[test]
fn nor_in_a_job_that_a_request_steals() {
    fn submit_beside_a_request(pool: &ThreadPool, job: impl FnOnce() + Send + 'static) {
        let (go, wait) = channel();
        pool.spawn(move || {
            wait.recv().unwrap();
            steal_as(2);
        });
        pool.spawn(job);
        go.send(()).unwrap();
    }
    #[entry_context(init = Tenant(0))]
    fn main() -> u32 {
        let (pool, (reply, seen)) = (pool(1), channel());
        submit_beside_a_request(&pool, move || reply.send(tenant()).unwrap());
        seen.recv().unwrap()
    }

    assert_eq!(main(), 0);
}

#[test]
fn a_closure_from_another_entry_keeps_its_own() {
    #[entry_context(init = Tenant(1))]
    fn subscribe() -> Job<'static> {
        Job(Box::new(|| tenant() + 10))
    }

    assert_eq!(run_as(2, subscribe().0), 11);
}
