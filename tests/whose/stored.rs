//! A closure or future that is stored sees whoever runs it, and remembers nothing.

use std::sync::{Arc, Mutex, OnceLock};

use context_runtime::{context, entry_context, scope, with_context};
use futures::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};

use crate::support::*;

type Hook = Box<dyn Fn() -> u32 + Send + Sync>;

#[test]
fn a_hook_that_the_first_request_builds_sees_each_caller() {
    static HOOK: OnceLock<Hook> = OnceLock::new();
    #[entry_context(init = Tenant(id))]
    fn request(id: u32) -> u32 {
        HOOK.get_or_init(|| Box::new(|| tenant() * 10))()
    }

    assert_eq!([request(1), request(2)], [10, 20]);
}

#[tokio::test]
async fn a_queued_future_runs_under_its_workers_scope() {
    #[entry_context(init = Tenant(1))]
    fn enqueue(queue: &mut Vec<BoxFuture<'static, u32>>) {
        queue.extend([Box::pin(query()) as _, Box::pin(async { tenant() }) as _]);
    }

    let mut queue = Vec::new();
    enqueue(&mut queue);
    assert_eq!(scope(Tenant(2), futures::future::join_all(queue)).await, [2, 2]);
}

#[test]
fn a_value_that_stores_a_callback_is_freed() {
    struct Unit(Mutex<Vec<Hook>>);
    #[entry_context(init = Unit(Mutex::default()))]
    fn request(connection: Arc<()>) {
        context!(Unit)
            .0
            .lock()
            .unwrap()
            .push(Box::new(move || Arc::strong_count(&connection) as u32));
    }

    let pool = Arc::new(());
    request(pool.clone());
    assert_eq!(Arc::strong_count(&pool), 1);
}

#[tokio::test]
async fn a_worker_that_is_started_once_inherits_from_no_request() {
    static QUEUE: OnceLock<mpsc::UnboundedSender<oneshot::Sender<Option<u32>>>> = OnceLock::new();
    #[with_context(Tenant, check = runtime)]
    async fn ask() -> Option<u32> {
        let queue = QUEUE.get_or_init(|| {
            let (queue, mut jobs) = mpsc::unbounded_channel::<oneshot::Sender<_>>();
            tokio::spawn(async move {
                while let Some(reply) = jobs.recv().await {
                    reply.send(peek()).unwrap();
                }
            });
            queue
        });
        let (reply, answer) = oneshot::channel();
        queue.send(reply).unwrap();
        answer.await.unwrap()
    }

    assert_eq!([await_as(1, ask()).await, await_as(2, ask()).await], [None, None]);
}
