//! The rule for whose context work sees.

use context_check_programs::{Tenant, User, load, query, read, tenant};
use context_runtime::{
    ContextExt, detached, entry_context, in_current_context, scope, sync_scope, with_context,
};

struct Job;

#[tokio::test]
async fn a_future_sees_the_scope_that_runs_it() {
    assert_eq!(scope(Tenant, query()).await + scope(Tenant, scope(User, query())).await, 2);
}

#[tokio::test]
#[should_panic = "missing context"]
async fn no_scope_changes_a_bound_future() {
    let future = load().in_current_context(); // error: Tenant
    scope(Tenant, future).await;
}

#[test]
#[should_panic = "missing context"]
fn no_scope_changes_a_bound_closure() {
    let closure = in_current_context!(move || tenant()); // error: Tenant
    sync_scope(Tenant, closure);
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

#[tokio::test]
#[should_panic = "missing context"]
async fn a_future_does_not_remember_where_it_was_made() {
    let (future,) = sync_scope(Tenant, || (query(),));
    future.await; // error: Tenant
}

#[tokio::test]
#[entry_context(init = Job)]
async fn a_spawn_gives_way_to_a_scope_of_its_own_task() {
    fn spawn_as_tenant<F: Future<Output = u8> + Send + 'static>(
        work: F,
    ) -> tokio::task::JoinHandle<u8> {
        tokio::spawn(scope(Tenant, work))
    }
    assert_eq!(spawn_as_tenant(load()).await.unwrap(), 1);
}
