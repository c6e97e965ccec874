//! Using the library from within a read, a destructor or a thread's exit.

use std::cell::RefCell;
use std::thread;

use context_runtime::{
    detached, entry_context, scope, set_default, sync_scope, try_get, with_context, Snapshot,
};

use crate::support::*;

/// Opens one scope of each kind, and checks that the context is then as it was.
fn open_scopes(sightings: &Sightings) {
    let before = tenant();
    call_as(7, || sightings.record());
    finish(scope(Tenant(8), async { (suspend().await, sightings.record()) }));
    detached(|| sightings.record());
    assert_eq!(tenant(), before);
}

const OPENED: [Option<u32>; 3] = [Some(7), Some(8), None];

fn opens_scopes_on_drop(sightings: &Sightings) -> Box<dyn Send + Sync> {
    let sightings = sightings.clone();
    Box::new(OnDrop(move || open_scopes(&sightings)))
}

#[test]
fn scopes_open_during_a_read() {
    #[with_context(check = runtime)]
    fn read(sightings: &Sightings, #[context] borrowed: &Tenant) -> [u32; 2] {
        let owned = try_get::<Tenant>().unwrap();
        open_scopes(sightings);
        [borrowed.0, owned.0]
    }

    let sightings = Sightings::default();
    assert_eq!(call_as(1, || read(&sightings)), [1, 1]);
    assert_eq!(sightings.take(), OPENED);
}

#[test]
fn scopes_open_in_the_destructor_of_a_value() {
    let sightings = Sightings::default();
    call_as(1, || sync_scope(opens_scopes_on_drop(&sightings), || ()));
    assert_eq!(sightings.take(), OPENED);
}

#[test]
fn scopes_open_in_the_destructor_of_a_value_that_an_entry_is_shadowing() {
    #[entry_context(init: Box<dyn Send + Sync> = first, init: Box<dyn Send + Sync> = Box::new(()), init = Tenant(1))]
    async fn shadow(first: Box<dyn Send + Sync>) -> Option<u32> {
        tenant()
    }

    let sightings = Sightings::default();
    assert_eq!(finish(shadow(opens_scopes_on_drop(&sightings))), Some(1));
    assert_eq!(sightings.take(), OPENED);
}

#[test]
fn scopes_open_in_the_destructor_of_a_cancelled_future() {
    let sightings = Sightings::default();
    drop(scope(Tenant(1), hold(opens_scopes_on_drop(&sightings))));
    assert_eq!(sightings.take(), OPENED);
}

#[test]
fn a_destructor_cannot_reach_the_value_that_is_being_dropped() {
    struct Resurrects(std::sync::mpsc::Sender<Snapshot>);
    impl Drop for Resurrects {
        fn drop(&mut self) {
            self.0.send(Snapshot::current()).unwrap();
        }
    }

    let (sender, snapshots) = std::sync::mpsc::channel();
    call_as(1, || sync_scope(Resurrects(sender), || drop(try_get::<Resurrects>())));
    let snapshot = snapshots.recv().unwrap();
    assert!(snapshot.get::<Resurrects>().is_none());
    assert_eq!(snapshot.run(tenant), Some(1));
}

#[test]
fn scopes_open_and_captures_drop_while_a_thread_exits() {
    thread_local!(static EARLY: RefCell<Vec<Box<dyn Send>>> = const { RefCell::new(Vec::new()) });
    thread_local!(static LATE: RefCell<Vec<Box<dyn Send>>> = const { RefCell::new(Vec::new()) });

    let (sightings, census) = (Sightings::default(), Census::default());
    let (early, late) = (opens_scopes_on_drop(&sightings), opens_scopes_on_drop(&sightings));
    let value = census.value::<0>(1);
    // One is first used before the library's own thread-local and one after, to get both orders.
    let exiting = thread::spawn(move || {
        EARLY.with_borrow_mut(|kept| kept.push(early));
        let captures = sync_scope(value, || (Snapshot::current(), try_get::<Counted>()));
        LATE.with_borrow_mut(|kept| kept.extend([late as Box<dyn Send>, Box::new(captures)]));
    });
    exiting.join().unwrap();
    assert_eq!((sightings.take(), census.alive()), (OPENED.repeat(2), 0));
}

#[test]
fn of_threads_that_race_to_set_a_default_exactly_one_wins() {
    struct Winner(u32);
    let racers: Vec<_> = (0..4)
        .map(|id| thread::spawn(move || set_default(Winner(id)).is_ok().then_some(id)))
        .collect();
    let winners: Vec<u32> = racers.into_iter().filter_map(|racer| racer.join().unwrap()).collect();
    assert_eq!(winners, [try_get::<Winner>().unwrap().0]);
}
