//! When an explicit scope wins over what a future or closure captured, and when it must not.

use std::future::Future;
use std::pin::pin;
use std::sync::mpsc;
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

#[with_context(Tenant)]
async fn await_as_is<F: Future>(work: F) -> F::Output {
    work.await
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
fn a_future_from_another_request_is_not_covered() {
    let foreign = call_as(1, carried_both);
    assert_eq!(finish(scope(User("eve"), await_as(2, foreign))), (Some(1), None));
}

#[test]
fn two_openings_of_one_snapshot_are_different_places() {
    let snapshot = only_tenant(1);
    let foreign = snapshot.run(carried_tenant);
    assert_eq!(snapshot.run(|| finish(await_as(2, foreign))), Some(1));
}

#[test]
fn places_on_different_threads_are_different() {
    let foreign = on_a_new_thread(|| sync_scope(Tenant(1), carried_tenant));
    assert_eq!(on_a_new_thread(|| sync_scope(Tenant(2), || finish(foreign))), Some(1));
}

#[test]
fn covering_is_decided_at_each_poll() {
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
fn an_isolate_entry_lays_its_values_over_its_arguments_own() {
    assert_eq!(call_isolated(2, || (tenant(), user())), (Some(2), Some("ada")));
    assert_eq!(finish(await_isolated(2, carried_both())), (Some(2), Some("ada")));
    assert_eq!(call_isolated(2, user), None);
}

#[test]
#[entry_context(init = Tenant(1), init = User("ada"))]
fn a_future_made_under_an_isolate_entry_keeps_the_entrys_value() {
    let (inside, escaped) = call_isolated(2, || (tenant(), carried_both()));
    assert_eq!((inside, finish(escaped)), (Some(2), (Some(2), Some("ada"))));
}

#[test]
#[entry_context(init = Tenant(1), init = User("ada"))]
fn an_isolate_entry_covers_a_scope_inside_its_argument() {
    let inner = scope(User("bob"), carried_both());
    let argument = async { (inner.await, user()) };
    assert_eq!(finish(await_isolated(2, argument)), ((Some(2), Some("bob")), Some("ada")));
}

#[test]
#[entry_context(init = Tenant(1), init = User("ada"))]
fn an_isolate_entry_covers_a_future_passed_down_within_its_argument_at_every_poll() {
    let inner = carried_tenant();
    let argument = async { await_as_is(inner).await };
    assert_eq!(finish(await_isolated(2, argument)), Some(2));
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
fn a_scope_from_outside_does_not_cover_the_request_that_polls_it() {
    type Job = Box<dyn FnOnce() -> u32>;

    #[entry_context(init = Tenant(1))]
    fn request(jobs: mpsc::Sender<Job>, other: impl Future<Output = u32>) -> u32 {
        jobs.send(Box::new(|| context!(Tenant).0)).unwrap();
        sync_scope(User("ada"), || finish(other))
    }

    let (jobs, queue) = mpsc::channel::<Job>();
    let other = only_tenant(2).bind(async move { queue.recv().unwrap()() });
    assert_eq!(request(jobs, other), 1);
}
