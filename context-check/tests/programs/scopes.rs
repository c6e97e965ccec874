//! The rule for whose context work sees.

use std::future::Future;
use std::pin::Pin;
use std::thread;

use context_check_programs::{Tenant, User, load, query, read, tenant};
use context_runtime::{
    ContextExt, Handover, detached, entry_context, in_current_context, scope, sync_scope,
    with_context,
};

struct Job;

#[tokio::test]
async fn a_scope_wins_over_a_future_made_beside_it() {
    assert_eq!(scope(Tenant, query()).await + scope(Tenant, scope(User, query())).await, 2);
}

#[tokio::test]
async fn an_annotated_future_leaves_its_scope_with_the_type() {
    assert_eq!(sync_scope(Tenant, query).await, 1);
}

#[tokio::test]
#[should_panic = "missing context"]
async fn a_plain_future_leaves_its_scope_without_it() {
    let future = sync_scope(Tenant, load);
    future.await; // error: Tenant
}

#[tokio::test]
#[should_panic = "missing context"]
async fn a_future_from_another_scope_keeps_its_own() {
    let future = sync_scope(Job, query); // error: Tenant
    scope(Tenant, future).await;
}

#[tokio::test]
#[should_panic = "missing context"]
async fn no_scope_wins_over_a_pinned_future() {
    let future = load().in_current_context(); // error: Tenant
    scope(Tenant, future).await;
}

#[test]
#[should_panic = "missing context"]
fn no_scope_wins_over_a_pinned_closure() {
    let closure = in_current_context!(move || tenant()); // error: Tenant
    sync_scope(Tenant, closure);
}

#[tokio::test]
#[entry_context(init = Job)]
async fn an_entry_wins_over_what_it_is_handed_anywhere() {
    #[entry_context(init = Tenant)]
    async fn task_as(work: impl Future<Output = u8> + Send + 'static) -> u8 {
        tokio::spawn(work).await.unwrap()
    }
    #[entry_context(init = Tenant)]
    async fn boxed_as(work: Pin<Box<dyn Future<Output = u8> + Send>>) -> u8 {
        spawn_plainly(work).await
    }
    async fn spawn_plainly(work: Pin<Box<dyn Future<Output = u8> + Send>>) -> u8 {
        tokio::spawn(work).await.unwrap()
    }
    #[entry_context(init = Tenant)]
    fn thread_as(work: Box<dyn FnOnce() -> u8 + Send>) -> u8 {
        on_a_thread(work)
    }
    assert_eq!(task_as(query()).await + boxed_as(Box::pin(query())).await, 2);
    assert_eq!(thread_as(Box::new(move || tenant())), 1);
}

fn on_a_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    thread::spawn(work).join().unwrap()
}

#[test]
fn a_handover_takes_the_scope_along() {
    let handover = sync_scope(Tenant, Handover::current);
    assert_eq!(on_a_thread(move || handover.run(tenant)), 1);
}

#[tokio::test]
async fn an_async_closure_keeps_its_context() {
    #[entry_context(init = Tenant)]
    fn make() -> impl AsyncFn(&u8) -> u8 {
        async move |base: &u8| base + load().await
    }
    assert_eq!(make()(&1).await, 2);
}

#[tokio::test]
async fn a_plain_entry_returns_a_future() {
    #[entry_context(init = Tenant)]
    fn start() -> impl Future<Output = u8> + Send {
        load()
    }
    assert_eq!(tokio::spawn(start()).await.unwrap(), 1);
}

#[test]
#[should_panic = "missing context"]
fn isolate_keeps_only_what_is_declared() {
    #[with_context(User)]
    #[entry_context(init = Job, isolate)] // error: Tenant
    fn job() -> u8 {
        read::<User>() + read::<Job>() + tenant()
    }
    #[entry_context(init = Tenant, init = User)]
    fn request() -> u8 {
        job()
    }
    request();
}

#[test]
#[should_panic = "missing context"]
#[entry_context(init = Tenant)]
fn detached_hides_the_scope_from_a_closure_beside_it() {
    detached(|| sync_scope(User, read::<User>));
    detached(|| tenant() + 1); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn an_init_runs_before_those_after_it() {
    #[entry_context(init: u8 = tenant(), init = Tenant)]
    fn request() {}
    request(); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn a_scope_is_opened_on_one_branch_only() {
    fn maybe_as_tenant(is_tenant: bool) -> u8 {
        if is_tenant { sync_scope(Tenant, tenant) } else { tenant() }
    }
    maybe_as_tenant(false); // error: Tenant
}

#[tokio::test]
#[should_panic = "missing context"]
async fn only_the_call_that_is_left_outside_is_to_blame() {
    scope(Tenant, query()).await;
    query().await; // error: Tenant
}
