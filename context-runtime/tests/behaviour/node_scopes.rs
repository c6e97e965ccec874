//! What Node's tests expect of `AsyncLocalStorage` within one flow.

use std::future::{Future, IntoFuture};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use context_runtime::{
    context, detached, entry_context, in_current_context, scope, set_default, sync_scope, try_get,
    with_context, Snapshot,
};
use futures_util::future::join;

use crate::support::*;

#[tokio::test]
async fn a_write_to_the_value_survives_a_suspension() {
    struct Notes(Mutex<Vec<&'static str>>);

    #[entry_context(init = Notes(Mutex::default()))]
    async fn request() -> Vec<&'static str> {
        context!(Notes).0.lock().unwrap().push("before");
        sleep().await;
        context!(Notes).0.lock().unwrap().clone()
    }

    assert_eq!(request().await, ["before"]);
}

#[tokio::test]
async fn nothing_is_left_after_awaiting_a_scope() {
    assert_eq!((scope(Tenant(1), plain_tenant()).await, tenant()), (Some(1), None));
    assert_eq!((await_as(2, plain_tenant()).await, tenant()), (Some(2), None));
}

#[tokio::test]
async fn an_async_function_bound_to_no_context_sees_nothing_even_after_suspending() {
    let request = await_as(1, async {
        let carried = Snapshot::empty().bind(carried_tenant()).await;
        let bound = detached(Snapshot::current).bind(plain_tenant()).await;
        (carried, bound, tenant())
    });
    assert_eq!(request.await, (None, None, Some(1)));
}

#[test]
fn an_inner_scope_shadows_until_it_ends() {
    let seen = sync_scope(Tenant(1), || [tenant(), call_as(2, tenant), tenant()]);
    assert_eq!((seen, tenant()), ([Some(1), Some(2), Some(1)], None));
}

#[test]
fn detaching_hides_the_value_until_it_ends() {
    assert_eq!(call_as(1, || [detached(tenant), tenant()]), [None, Some(1)]);
}

#[tokio::test]
async fn two_types_keep_their_own_values_across_a_timer() {
    #[entry_context(init = Tenant(1), init = User("ada"))]
    async fn request() -> (u32, &'static str) {
        sleep().await;
        (context!(Tenant).0, context!(User).0)
    }

    assert_eq!(request().await, (1, "ada"));
}

#[test]
fn removing_one_type_leaves_the_other() {
    only_tenant(1).with(User("ada")).run(|| {
        let both = || (tenant(), user());
        assert_eq!(Snapshot::current().without::<Tenant>().run(both), (None, Some("ada")));
        assert_eq!(Snapshot::current().without::<User>().run(both), (Some(1), None));
        assert_eq!(both(), (Some(1), Some("ada")));
    });
}

#[tokio::test]
async fn overlapping_flows_never_see_each_other() {
    let flow = || async { [tenant(), plain_tenant().await, carried_tenant().await] };
    let seen = join(await_as(1, flow()), scope(Tenant(2), flow())).await;
    assert_eq!(seen, ([Some(1); 3], [Some(2); 3]));
}

#[test]
fn the_very_same_value_comes_back() {
    let text = String::from("acme");
    let bytes = text.as_ptr();
    assert_eq!(sync_scope(text, || try_get::<String>().unwrap().as_ptr()), bytes);

    let object = Arc::new(Tenant(1));
    let read = sync_scope(object.clone(), try_get::<Arc<Tenant>>).unwrap();
    assert!(Arc::ptr_eq(&read, &object));
}

#[test]
fn whoever_catches_a_panic_gets_its_payload_and_no_value() {
    assert_eq!(panic_message(|| sync_scope(Tenant(1), || fail("refused"))), "refused");
    assert_eq!(tenant(), None);
}

#[tokio::test]
async fn a_handwritten_future_sees_the_value_however_it_is_driven() {
    struct Lookup;
    impl Future for Lookup {
        type Output = Option<u32>;
        fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<u32>> {
            Poll::Ready(tenant())
        }
    }

    struct Query;
    impl IntoFuture for Query {
        type Output = Option<u32>;
        type IntoFuture = Lookup;
        fn into_future(self) -> Lookup {
            Lookup
        }
    }

    #[entry_context(init = Tenant(1))]
    async fn request() -> [Option<u32>; 4] {
        let spawned = tokio::spawn(Lookup).await.unwrap();
        [Lookup.await, Query.await, join(Lookup, sleep()).await.0, spawned]
    }

    assert_eq!(request().await, [Some(1); 4]);
}

#[test]
fn a_snapshot_replays_its_value_under_another() {
    let snapshot = call_as(1, Snapshot::current);
    assert_eq!(call_as(2, || [snapshot.run(tenant), tenant()]), [Some(1), Some(2)]);
}

#[test]
fn a_bound_closure_passes_arguments_and_result_through() {
    #[with_context]
    fn labeller(#[context] _tenant: &Tenant) -> impl Fn(&str, u8) -> String {
        in_current_context!(|name, count| format!("{name} x{count} for {}", context!(Tenant).0))
    }

    #[entry_context(init = Tenant(1))]
    fn request() -> impl Fn(&str, u8) -> String {
        labeller()
    }

    let label = request();
    assert_eq!(call_as(2, || label("pen", 3)), "pen x3 for 1");
}

/// Depth, rather than the thread's default stack size, is what these tests are about.
fn with_a_large_stack(work: fn()) {
    std::thread::Builder::new().stack_size(32 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_thousand_plain_scopes_nest() {
    fn descend(depth: u32) -> Option<u32> {
        call_as(depth, || {
            let deepest = if depth == 1000 { tenant() } else { descend(depth + 1) };
            assert_eq!(tenant(), Some(depth));
            deepest
        })
    }

    with_a_large_stack(|| assert_eq!((descend(1), tenant()), (Some(1000), None)));
}

#[test]
fn a_thousand_async_scopes_nest() {
    fn descend(depth: u32) -> Pin<Box<dyn Future<Output = Option<u32>>>> {
        Box::pin(scope(Tenant(depth), async move {
            let deepest =
                if depth == 1000 { carried_tenant().await } else { descend(depth + 1).await };
            assert_eq!(tenant(), Some(depth));
            deepest
        }))
    }

    with_a_large_stack(|| assert_eq!((finish(descend(1)), tenant()), (Some(1000), None)));
}

#[test]
fn a_read_outside_every_scope_gives_the_default_or_nothing() {
    struct Region(&'static str);

    assert!(try_get::<Region>().is_none());
    assert!(set_default(Region("north")).is_ok());
    assert_eq!(set_default(Region("south")).unwrap_err().0, "south");
    assert_eq!(try_get::<Region>().unwrap().0, "north");
    assert_eq!(detached(try_get::<Region>).unwrap().0, "north");
}
