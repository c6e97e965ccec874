//! Values that end with their entry, whoever still holds the context.

use std::cell::Cell;
use std::future::pending;
use std::pin::pin;

use context_runtime::{
    context, entry_context, scope_owned, sync_scope_owned, try_get, with_context, Owned, Ref,
    Snapshot,
};

use crate::support::*;

fn handle() -> Ref<Owned<Counted>> {
    try_get().unwrap()
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Return,
    Panic,
    Cancel,
}

async fn keep_and_end(kept: &Cell<Option<Snapshot>>, ending: Ending) {
    kept.set(Some(Snapshot::current()));
    match ending {
        Ending::Return => {}
        Ending::Panic => fail("on purpose"),
        Ending::Cancel => pending().await,
    }
}

#[entry_context(own: Counted = census.value(1))]
async fn entry(census: &Census, kept: &Cell<Option<Snapshot>>, ending: Ending) {
    keep_and_end(kept, ending).await;
}

#[test]
fn every_ending_drops_the_value_while_the_future_and_the_context_are_kept() {
    for ending in [Ending::Return, Ending::Panic, Ending::Cancel] {
        for is_entry in [true, false] {
            let (census, kept) = (Census::default(), Cell::new(None));
            let mut future: std::pin::Pin<Box<dyn std::future::Future<Output = ()>>> =
                match is_entry {
                    true => Box::pin(entry(&census, &kept, ending)),
                    false => {
                        Box::pin(scope_owned(census.value::<0>(1), keep_and_end(&kept, ending)))
                    }
                };
            match ending {
                Ending::Return => assert!(poll_once(future.as_mut()).is_ready()),
                Ending::Panic => {
                    assert_eq!(panic_message(|| poll_once(future.as_mut())), "on purpose")
                }
                Ending::Cancel => {
                    assert!(poll_once(future.as_mut()).is_pending());
                    assert_eq!(census.alive(), 1);
                    drop(future);
                }
            }
            assert_eq!(census.alive(), 0);
            let gone = finish(kept.take().unwrap().run(handle).lock()).err().unwrap();
            assert!(gone.to_string().contains("Counted"), "{gone}");
        }
    }
}

#[test]
fn a_value_that_holds_its_own_context_is_freed() {
    struct Callbacks(Vec<Box<dyn FnOnce() -> u32 + Send>>);

    #[entry_context(init: Counted = census.value(1), own = Callbacks(Vec::new()))]
    fn request(census: &Census) {
        let callback = Box::new(move || *context!(Counted).id);
        context!(Owned<Callbacks>).blocking_lock().unwrap().0.push(callback);
    }

    let census = Census::default();
    request(&census);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_guard_that_is_out_drops_the_value_and_those_who_wait_get_an_error() {
    let census = Census::default();
    let mut waiter = None;
    let (guard, owned) = sync_scope_owned(census.value::<0>(7), || {
        let (guard, owned) = (handle().blocking_lock().unwrap(), handle());
        let waiter = waiter.insert(Box::pin(async move { owned.lock().await.is_err() }));
        assert!(poll_once(waiter.as_mut()).is_pending());
        (guard, handle())
    });
    assert_eq!((*guard.id, census.alive()), (7, 1));
    assert!(finish(owned.take()).is_err());
    drop(guard);
    assert_eq!(census.alive(), 0);
    assert!(finish(waiter.unwrap()));
}

#[test]
fn a_waiter_that_is_never_polled_again_keeps_nothing() {
    let census = Census::default();
    let _waiter = sync_scope_owned(census.value::<0>(7), || {
        let (guard, owned) = (handle().blocking_lock().unwrap(), handle());
        let mut waiter = Box::pin(async move { owned.lock().await.is_ok() });
        assert!(poll_once(waiter.as_mut()).is_pending());
        drop(guard);
        Some(waiter)
    });
    assert_eq!(census.alive(), 0);
}

#[test]
fn take_waits_for_the_guard_and_gives_the_value_once() {
    let census = Census::default();
    let taken = sync_scope_owned(census.value::<0>(1), || {
        let owned = handle();
        let mut guard = owned.blocking_lock().unwrap();
        let mut take = pin!(owned.take());
        assert!(poll_once(take.as_mut()).is_pending());
        *guard.id = 2;
        drop(guard);
        let taken = finish(take).unwrap();
        assert!(owned.blocking_take().is_err() && owned.blocking_lock().is_err());
        taken
    });
    assert_eq!((*taken.id, census.alive()), (2, 1));
}

#[test]
fn threads_take_turns_at_a_value_that_is_not_sync() {
    #[with_context]
    fn add(#[context] count: &Owned<Cell<u32>>) {
        let count = count.blocking_lock().unwrap();
        let before = count.get();
        std::thread::yield_now();
        count.set(before + 1);
    }

    #[entry_context(own: Cell<u32> = Cell::new(0))]
    fn count() -> u32 {
        std::thread::scope(|threads| {
            for _ in 0..3 {
                threads.spawn(|| (0..20).for_each(|_| add()));
            }
        });
        context!(Owned<Cell<u32>>).blocking_take().unwrap().get()
    }

    assert_eq!(count(), 60);
}

#[test]
fn values_end_in_reverse_under_the_entrys_context() {
    struct Loud<const N: u32>(Sightings);
    impl<const N: u32> Drop for Loud<N> {
        fn drop(&mut self) {
            self.0.record();
            call_as(N, || self.0.record());
        }
    }

    #[entry_context(init = Tenant(9), own: Loud<1> = Loud(seen.clone()), own: Loud<2> = Loud(seen.clone()))]
    async fn request(seen: &Sightings) {
        let _local = Loud::<3>(seen.clone());
    }

    let seen = Sightings::default();
    finish(request(&seen));
    assert_eq!(seen.take(), [9, 3, 9, 2, 9, 1].map(Some));
}

#[test]
fn an_inner_owner_hides_the_outer_value_and_ends_only_its_own() {
    let census = Census::default();
    sync_scope_owned(census.value::<0>(1), || {
        let id = || *handle().blocking_lock().unwrap().id;
        assert_eq!(sync_scope_owned(census.value::<0>(2), id), 2);
        assert_eq!((id(), census.alive()), (1, 1));
    });
}

#[test]
fn an_init_that_returns_early_ends_the_values_before_it() {
    #[entry_context(own: Counted = census.value(1), init: u8 = { *kept = Snapshot::current(); None? })]
    fn request(census: &Census, kept: &mut Snapshot) -> Option<()> {
        Some(())
    }

    let (census, mut kept) = (Census::default(), Snapshot::empty());
    assert_eq!((request(&census, &mut kept), census.alive()), (None, 0));
    assert!(kept.run(handle).blocking_lock().is_err());
}
