//! Tasks that use the request's `Owned` value, and the ways to wait for them.

use context_runtime::{Owned, context, entry_context, scope_owned, spawn, with_context};
use futures_util::future::join_all;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

struct Tx;

#[with_context(check = runtime)]
async fn write(#[context] tx: &Owned<Tx>) -> bool {
    tx.lock().await.is_ok()
}

#[tokio::test]
async fn nobody_waits() {
    #[entry_context(own = Tx)]
    async fn handler(done: oneshot::Sender<bool>) {
        tokio::spawn(async { done.send(write().await) }); // error: Owned<Tx>
    }
    let (done, written) = oneshot::channel();
    handler(done).await;
    assert!(!written.await.unwrap());
}

#[tokio::test]
async fn the_handle_is_awaited_after_the_request() {
    fn start() -> Vec<tokio::task::JoinHandle<bool>> {
        vec![spawn(write())] // error: Owned<Tx>
    }
    let tasks = scope_owned(Tx, async { start() }).await;
    assert!(!join_all(tasks).await[0].as_ref().unwrap());
}

#[tokio::test]
async fn the_task_is_given_the_handle() {
    #[entry_context(own = Tx)]
    async fn handler(done: oneshot::Sender<bool>) {
        let tx = context!(Owned<Tx>);
        spawn(async move { done.send(tx.lock().await.is_ok()) }); // error: Owned<Tx>
    }
    let (done, written) = oneshot::channel();
    handler(done).await;
    assert!(!written.await.unwrap());
}

#[tokio::test]
async fn advice_await_the_handle() {
    assert!(scope_owned(Tx, async { spawn(write()).await.unwrap() }).await);
    let all = async { join_all((0..2).map(|_| spawn(write()))).await };
    assert!(scope_owned(Tx, all).await.into_iter().all(Result::unwrap));
    let in_set = async {
        let mut tasks = JoinSet::new();
        tasks.spawn(context_runtime::ContextExt::in_current_context(write()));
        tasks.join_all().await
    };
    assert_eq!(scope_owned(Tx, in_set).await, [true]);
}

#[tokio::test]
async fn advice_give_the_task_a_value_of_its_own() {
    #[entry_context(own = Tx)]
    async fn job(done: oneshot::Sender<bool>) {
        done.send(write().await).unwrap();
    }
    let (done, written) = oneshot::channel();
    scope_owned(Tx, async { drop(spawn(job(done))) }).await;
    assert!(written.await.unwrap());
}

#[tokio::test]
async fn the_request_waits_for_a_message() {
    let handler = async {
        let (done, written) = oneshot::channel();
        spawn(async { done.send(write().await) });
        written.await.unwrap()
    };
    assert!(scope_owned(Tx, handler).await);
}

#[tokio::test]
async fn a_task_that_does_not_use_it() {
    let handler = async {
        spawn(tokio::task::yield_now());
        write().await
    };
    assert!(scope_owned(Tx, handler).await);
}
