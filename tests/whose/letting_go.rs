//! Inheriting keeps no value alive for longer than that work needs it.

use std::sync::Arc;

use context_runtime::entry_context;
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::oneshot;

use crate::support::*;

/// The count of the `Arc` tells how many of these are alive.
struct Round(Arc<()>);

const ROUNDS: u32 = 20_000;

#[tokio::test]
async fn an_isolate_worker_keeps_nothing_of_the_entry_that_spawns_it() {
    #[entry_context(isolate, init = 'w')]
    async fn worker(started: oneshot::Sender<()>) {
        started.send(()).unwrap();
        std::future::pending::<()>().await;
    }
    #[entry_context(init = Round(count))]
    async fn start(count: Arc<()>, handed: impl Future<Output = ()> + Send + 'static) {
        let (started, wait) = oneshot::channel();
        tokio::spawn(handed);
        tokio::spawn(worker(started));
        wait.await.unwrap();
    }

    let (count, (started, wait)) = (Arc::new(()), oneshot::channel());
    start(count.clone(), worker(started)).await;
    wait.await.unwrap();
    assert_eq!(Arc::strong_count(&count), 1);
}

#[tokio::test]
#[entry_context(init = Tenant(0))]
async fn a_boxed_future_that_is_handed_on_for_ever() {
    #[entry_context(init = Tenant(round), init = Round(count.clone()))]
    fn tick(round: u32, count: Arc<()>, done: BoxFuture<'static, ()>) {
        assert!(Arc::strong_count(&context_runtime::context!(Round).0) < 6);
        match round {
            ROUNDS => tokio::spawn(done),
            _ => tokio::spawn(async move { tick(round + 1, count, done) }),
        };
    }

    let (sender, seen) = oneshot::channel();
    tick(1, Arc::default(), async { sender.send(query().await).unwrap() }.boxed());
    assert_eq!(seen.await, Ok(ROUNDS));
}

#[tokio::test]
async fn work_that_hands_on_new_work_for_ever() {
    #[entry_context(init = Round(count))]
    fn start(count: Arc<()>, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(work);
    }
    fn tick(round: u32, count: Arc<()>, done: oneshot::Sender<usize>) {
        match round {
            ROUNDS => done.send(Arc::strong_count(&count)).unwrap(),
            _ => start(count.clone(), async move { tick(round + 1, count, done) }),
        }
    }

    let (sender, alive) = oneshot::channel();
    tick(0, Arc::default(), sender);
    assert!(alive.await.unwrap() < 5);
}
