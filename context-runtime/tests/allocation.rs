//! What must not allocate. A binary of its own, because the counter replaces the allocator.

use std::future::{pending, Future};
use std::hint::black_box;
use std::pin::{pin, Pin};
use std::task::{Context, Waker};

use context_runtime::{
    context, detached, entry_context, in_current_context, scope, set_default, sync_scope, try_get,
    with_context, ContextExt, Envelope, Snapshot,
};

struct Tenant(u32);
struct User;

fn allocations<R>(work: impl FnOnce() -> R) -> u64 {
    allocation_counter::measure(|| drop(black_box(work()))).count_total
}

/// Many times, so that the thread's spare counts run out.
fn allocations_in_polls(mut future: Pin<&mut dyn Future<Output = ()>>) -> u64 {
    let cx = &mut Context::from_waker(Waker::noop());
    allocations(|| (0..1000).for_each(|_| assert!(future.as_mut().poll(cx).is_pending())))
}

/// Checks contexts with one value, where `Tenant` is the newest, and where it is inherited.
fn in_each_context(check: fn()) {
    let one = Snapshot::empty().with(Tenant(1));
    for context in [one.with(User).with(Tenant(1)), one.with(User), one] {
        context.run(check);
    }
}

#[with_context(check = runtime)]
fn read(#[context] tenant: &Tenant, #[context] absent: Option<&u8>) {
    assert_eq!((tenant.0, context!(Tenant).0, absent), (1, 1, None));
}

#[with_context(Tenant, check = runtime)]
async fn wait() {
    read();
    pending::<()>().await;
}

#[test]
fn opening_a_scope_allocates_once() {
    #[entry_context(init = Tenant(2))]
    fn entry() {}

    in_each_context(|| {
        assert_eq!(allocations(|| sync_scope(Tenant(2), || ())), 1);
        assert_eq!(allocations(|| scope('a', async {})), 1);
        assert_eq!(allocations(entry), 1);
    });
}

#[test]
fn a_read_never_allocates() {
    struct Settings;
    assert!(set_default(Settings).is_ok());
    in_each_context(|| {
        assert_eq!(allocations(read), 0);
        assert_eq!(allocations(|| [(); 1000].map(|()| try_get::<Tenant>().unwrap().clone())), 0);
        assert_eq!(allocations(|| try_get::<Settings>().unwrap()), 0);
    });
}

#[test]
fn a_capture_never_allocates() {
    in_each_context(|| {
        assert_eq!(allocations(wait), 0);
        assert_eq!(allocations(|| Snapshot::current().clone().run(read)), 0);
        assert_eq!(allocations(|| Envelope::new(()).open(|()| read())), 0);
        assert_eq!(allocations(|| pending::<()>().in_current_context()), 0);
        let bound = || in_current_context!(move || try_get::<Tenant>().unwrap().0);
        assert_eq!(allocations(|| assert_eq!(detached(bound()), 1)), 0);
    });
}

#[test]
fn a_poll_never_allocates() {
    in_each_context(|| {
        assert_eq!(allocations_in_polls(pin!(wait())), 0);
        assert_eq!(allocations_in_polls(pin!(wait().in_current_context())), 0);
    });
}

#[test]
fn an_entry_or_a_wrapped_scope_allocates_in_its_first_poll_only() {
    #[entry_context(init = User)]
    async fn entry() {
        wait().await;
    }

    in_each_context(|| {
        assert_eq!(allocations_in_polls(pin!(entry())), 1);
        let mut wrapped = pin!(scope('a', scope(User, wait())));
        assert!(wrapped.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        assert_eq!(allocations_in_polls(wrapped), 0);
    });
}
