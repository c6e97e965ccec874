//! Code sees the innermost scope that is running it.

use std::future::Future;
use std::pin::pin;
use std::task::Poll;

use context_runtime::{
    context, detached, entry_context, scope, sync_scope, with_context, ContextExt, Snapshot,
};

use crate::support::*;

type Both = (Option<u32>, Option<&'static str>);

#[with_context]
async fn carried_both(#[context] _tenant: Option<&Tenant>) -> Both {
    (tenant(), user())
}

#[entry_context(isolate, init = Tenant(id))]
fn call_isolated<R>(id: u32, work: impl FnOnce() -> R) -> R {
    assert_eq!(user(), None);
    work()
}

#[entry_context(isolate, init = Tenant(id))]
async fn await_isolated<F: Future>(id: u32, work: F) -> F::Output {
    assert_eq!(user(), None);
    work.await
}

#[test]
#[entry_context(init = Tenant(1))]
fn every_kind_of_scope_wins_over_what_it_wraps() {
    assert_eq!(finish(scope(Tenant(2), carried_tenant())), Some(2));
    assert_eq!(finish(await_as(3, carried_tenant())), Some(3));
    assert_eq!(finish(only_tenant(4).bind(carried_tenant())), Some(4));
    assert_eq!(sync_scope(Tenant(5), || context!(Tenant).0), 5);
    assert_eq!(call_as(6, || context!(Tenant).0), 6);
    assert_eq!(only_tenant(7).run(|| context!(Tenant).0), 7);
    assert_eq!(detached(|| finish(carried_tenant())), None);
}

#[test]
fn wrapped_scopes_add_up_and_the_innermost_wins() {
    let seen = scope(User("ada"), scope(Tenant(1), await_as(2, carried_both())));
    assert_eq!(finish(seen), (Some(2), Some("ada")));
}

#[test]
fn a_future_passed_down_through_entries_sees_the_innermost() {
    #[entry_context(init = User("ada"))]
    async fn pass_down(work: impl Future<Output = Both>) -> Both {
        await_as(2, work).await
    }

    assert_eq!(call_as(1, || finish(pass_down(carried_both()))), (Some(2), Some("ada")));
}

#[test]
fn a_future_remembers_nothing_of_where_it_was_made() {
    let foreign = call_as(1, carried_both);
    assert_eq!(finish(scope(User("eve"), await_as(2, foreign))), (Some(2), Some("eve")));
    assert_eq!(finish(call_as(1, carried_both)), (None, None));
}

#[test]
fn a_plain_future_sees_whoever_polls_it_each_time() {
    #[entry_context(init = Tenant(1))]
    fn request() {
        let mut reads = pin!(async {
            let first = tenant();
            [first, plain_tenant().await]
        });
        assert!(call_as(2, || poll_once(reads.as_mut())).is_pending());
        assert_eq!(poll_once(reads), Poll::Ready([Some(2), Some(1)]));
    }

    request();
}

#[test]
fn a_scope_settles_its_base_at_its_first_poll() {
    let mut inner = pin!(scope(User("ada"), plain_tenant()));
    assert!(call_as(1, || poll_once(inner.as_mut())).is_pending());
    assert_eq!(call_as(2, || finish(inner)), Some(1));
}

#[test]
fn a_bound_future_is_never_overridden() {
    call_as(1, || {
        assert_eq!(finish(await_as(2, carried_tenant().in_current_context())), Some(1));
        let unaffected = scope(User("eve"), Snapshot::empty().bind(carried_both()));
        assert_eq!(finish(unaffected), (None, None));
    });
}

#[test]
#[entry_context(init = Tenant(1), init = User("ada"))]
fn an_isolate_entry_hides_the_rest_from_its_arguments_too() {
    assert_eq!(call_isolated(2, || (tenant(), user())), (Some(2), None));
    assert_eq!(finish(await_isolated(2, carried_both())), (Some(2), None));
    let inner = scope(User("bob"), carried_both());
    assert_eq!(finish(await_isolated(2, inner)), (Some(2), Some("bob")));
}

#[test]
fn an_init_sees_the_caller_and_earlier_inits_even_under_isolate() {
    #[entry_context(isolate, init = Tenant(tenant().unwrap() + 1), init: String = format!("{:?}", (tenant(), user())))]
    fn worker() -> (String, Option<&'static str>) {
        (context!(String).to_string(), user())
    }

    let seen = only_tenant(1).with(User("ada")).run(worker);
    assert_eq!(seen, (r#"(Some(2), Some("ada"))"#.to_owned(), None));
}

#[test]
fn a_saved_value_is_installed_under_its_own_type() {
    let saved = only_tenant(2).get::<Tenant>().unwrap();
    let seen = call_as(1, || {
        Snapshot::current().with(User("ada")).with_shared(saved).run(|| (tenant(), user()))
    });
    assert_eq!(seen, (Some(2), Some("ada")));
}

#[test]
fn a_ref_that_reaches_a_scope_through_a_generic_function_panics() {
    fn run_with<T: Send + Sync + 'static>(value: T) -> Option<u32> {
        sync_scope(value, tenant)
    }
    let message = panic_message(|| run_with(only_tenant(2).get::<Tenant>().unwrap()));
    assert!(message.contains("with_shared"), "{message}");
    assert_eq!(run_with(Tenant(2)), Some(2));
}
