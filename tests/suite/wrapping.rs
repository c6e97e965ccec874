//! A scope that you wrap around a future or closure wins, and no other scope does.

use context_runtime::{
    Snapshot, context, detached, entry_context, scope, sync_scope, with_context,
};
use context_tests::{Request, User, id, id_later, peek};
use futures::executor::block_on;

#[entry_context(init = Request(request))]
async fn awaits<F: Future>(request: u64, future: F) -> F::Output {
    future.await
}

#[entry_context(init = Request(request))]
fn calls<R>(request: u64, work: impl FnOnce() -> R) -> R {
    work()
}

#[with_context(Request)]
async fn with_user(#[context] user: Option<&User>) -> (u64, Option<&'static str>) {
    (id_later().await, user.map(|user| user.0))
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn your_scope_wins() {
    assert_eq!(scope(Request(2), id_later()).await, 2);
    assert_eq!(Snapshot::empty().with(Request(3)).bind(id_later()).await, 3);
    assert_eq!(awaits(4, id_later()).await, 4);
    assert_eq!(awaits(5, async { tokio::spawn(id_later()).await.unwrap() }).await, 5);
    assert_eq!((calls(6, || id() + 1), sync_scope(Request(7), || id() + 1)), (7, 8));
    assert_eq!(tokio::spawn(scope(Request(8), id_later())).await.unwrap(), 8);
    assert_eq!(id_later().await, 1);
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn wrappers_nest() {
    assert_eq!(scope(User("ada"), scope(Request(2), with_user())).await, (2, Some("ada")));
    assert_eq!(scope(User("ada"), awaits(3, with_user())).await, (3, Some("ada")));
    assert_eq!(awaits(4, awaits(5, id_later())).await, 5);
}

#[test]
fn a_future_made_under_a_snapshot_keeps_it_when_awaited_in_a_later_scope() {
    #[with_context]
    async fn optional(#[context] request: Option<&Request>) -> Option<u64> {
        request.map(|request| request.0)
    }
    #[entry_context(init = Request(2))]
    async fn inner(outer: Snapshot) -> [Option<u64>; 2] {
        [outer.run(optional).await, detached(optional).await]
    }
    assert_eq!(block_on(inner(Snapshot::current())), [None, None]);
    assert_eq!(sync_scope(Request(1), || block_on(inner(Snapshot::current()))), [Some(1), None]);
}

#[test]
fn another_requests_future_is_not_covered() {
    #[entry_context(init = Request(1))]
    fn make() -> impl Future<Output = u64> {
        id_later()
    }
    assert_eq!(block_on(awaits(2, make())), 1);
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn tasks_that_run_inside_a_scope_by_chance_are_not_covered() {
    let tasks = tokio::task::LocalSet::new();
    let (annotated, block) = (tasks.spawn_local(id_later()), tasks.spawn_local(async { peek() }));
    let seen =
        scope(Request(2), tasks.run_until(futures::future::try_join(annotated, block))).await;
    assert_eq!(seen.unwrap(), (1, Some(1)));
}

#[tokio::test]
#[entry_context(init = Request(1), init = User("ada"))]
async fn the_argument_of_an_isolated_entry_keeps_what_was_proved_for_it() {
    #[entry_context(isolate, init = Request(2))]
    async fn isolated<F: Future>(future: F) -> F::Output {
        assert!(context_runtime::try_get::<User>().is_none());
        future.await
    }
    assert_eq!(isolated(async { (id_later().await, context!(User).0) }).await, (2, "ada"));
}
