//! Panics from polls, `init` expressions and destructors.

use context_runtime::{entry_context, scope, sync_scope, with_context, Snapshot};

use crate::support::*;

/// Panics when dropped if it is armed. Its count is dropped either way.
struct Bomb {
    armed: bool,
    _count: Counted,
}

impl Bomb {
    fn new(census: &Census, armed: bool) -> Self {
        Self { armed, _count: census.value(0) }
    }
}

impl Drop for Bomb {
    fn drop(&mut self) {
        if self.armed {
            fail("boom");
        }
    }
}

/// Checks that `work` panics, and leaves the context as it was and no value alive.
#[track_caller]
fn assert_unwinds_cleanly<R>(work: impl FnOnce(&Census) -> R) {
    let census = Census::default();
    call_as(9, || {
        let covered = carried_tenant();
        assert_eq!(panic_message(|| work(&census)), "boom");
        assert_eq!((tenant(), finish(await_as(8, covered))), (Some(9), Some(8)));
    });
    assert_eq!((census.alive(), tenant()), (0, None));
}

#[with_context]
async fn carried<F: std::future::Future>(work: F, #[context] _tenant: Option<&Tenant>) {
    work.await;
}

#[test]
fn a_panic_in_a_poll_restores_the_thread() {
    let boom = || async { fail("boom") };
    assert_unwinds_cleanly(|census| finish(scope(census.value::<0>(1), await_as(1, boom()))));
    assert_unwinds_cleanly(|census| finish(scope(census.value::<0>(1), carried(boom()))));
    assert_unwinds_cleanly(|census| finish(only_tenant(1).with(census.value::<0>(1)).bind(boom())));
}

#[test]
fn a_panic_in_an_init_frees_the_earlier_ones() {
    fn no_user() -> User {
        fail("boom")
    }

    #[entry_context(init = value, init: User = no_user())]
    fn plain(value: Counted) {}

    #[entry_context(init = value, init: User = no_user())]
    async fn asynchronous(value: Counted) {}

    assert_unwinds_cleanly(|census| plain(census.value(1)));
    assert_unwinds_cleanly(|census| finish(asynchronous(census.value(1))));
}

#[test]
fn locals_unwind_under_their_scope() {
    let sightings = Sightings::default();
    assert_unwinds_cleanly(|_| {
        finish(await_as(1, async {
            let _local = sightings.on_drop();
            fail("boom")
        }))
    });
    assert_eq!(sightings.take(), [Some(1)]);
}

#[test]
fn a_panic_while_dropping_a_future_restores_the_thread() {
    let bomb = |census: &Census| hold(Bomb::new(census, true));
    assert_unwinds_cleanly(|census| drop(scope(census.value::<0>(1), bomb(census))));
    assert_unwinds_cleanly(|census| drop(only_tenant(1).bind(bomb(census))));
    assert_unwinds_cleanly(|census| drop(await_as(1, bomb(census))));
}

#[test]
fn a_value_that_panics_on_drop_does_not_leak_its_neighbours() {
    let add_two = |context: Snapshot, census: &Census| {
        context.with(census.value::<0>(1)).with(census.value::<1>(1))
    };
    let bomb = |census: &Census| Snapshot::empty().with(Bomb::new(census, true));
    assert_unwinds_cleanly(|census| drop(add_two(bomb(census), census)));
    assert_unwinds_cleanly(|census| drop(add_two(add_two(bomb(census), census), census)));
    assert_unwinds_cleanly(|census| {
        drop(add_two(Snapshot::empty(), census).with(Bomb::new(census, true)));
    });
    assert_unwinds_cleanly(|census| sync_scope(Bomb::new(census, true), || ()));
    assert_unwinds_cleanly(|census| drop(sync_scope(Bomb::new(census, true), Snapshot::current)));
}

#[test]
fn a_shadowed_value_that_panics_on_drop_does_not_leak_its_successor() {
    #[entry_context(init = first, init = next)]
    async fn shadow(first: Bomb, next: Bomb) {}

    assert_unwinds_cleanly(|census| {
        finish(shadow(Bomb::new(census, true), Bomb::new(census, false)))
    });
}

#[test]
fn a_hidden_value_that_panics_on_drop_does_not_leak_what_an_isolate_entry_keeps() {
    #[entry_context(isolate, init = kept)]
    async fn worker(kept: Counted) {}

    assert_unwinds_cleanly(|census| {
        finish(scope(Bomb::new(census, true), worker(census.value(1))));
    });
}
