//! Threads that share contexts with nothing but the library's counts to order them.
//!
//! ThreadSanitizer runs these. It can't see the locks and fences of a prebuilt standard library,
//! so they use no channel, mutex or executor.

use std::thread;

use context_runtime::{entry_context, sync_scope, try_get, Snapshot};

use crate::support::*;

/// Gives what `share` makes to three threads and keeps none, so that one of them frees it.
fn race<T: Send + 'static>(share: fn() -> T, work: fn(T)) {
    let census = Census::default();
    for _ in 0..30 {
        let context = Snapshot::empty().with(census.value::<0>(10));
        let extended = context.with(census.value::<1>(11));
        for context in [context, extended] {
            let shares = context.run(|| [(); 3].map(|()| share()));
            drop(context);
            let racers = shares.map(|share| thread::spawn(move || work(share)));
            racers.into_iter().for_each(|racer| racer.join().unwrap());
        }
    }
    assert_eq!(census.alive(), 0);
}

#[test]
fn snapshots_are_read_and_dropped_on_several_threads() {
    race(Snapshot::current, |context| assert_eq!(context.run(counted::<0>), Some(10)));
}

#[test]
fn refs_are_cloned_and_dropped_on_several_threads() {
    race(|| try_get::<Counted>().unwrap(), |value| assert_eq!(*value.clone().id, 10));
}

#[test]
fn a_shared_context_is_extended_and_narrowed_on_several_threads() {
    race(Snapshot::current, |shared| {
        let own = shared.with(Tenant(1)).without::<Counted<1>>().with(Tenant(2));
        drop(shared);
        assert_eq!(own.run(|| (tenant(), counted::<0>())), (Some(2), Some(10)));
    });
}

#[test]
fn entries_from_one_request_run_on_several_threads() {
    #[entry_context(isolate, init = Tenant(counted::<0>().unwrap()))]
    async fn worker() -> (Option<u32>, Option<u32>) {
        (carried_tenant().await, counted::<0>())
    }

    race(
        || Some(context_runtime::ContextExt::in_current_context(worker())),
        |worker| assert_eq!(finish(worker.unwrap()), (Some(10), None)),
    );
}

#[test]
fn a_scope_ends_while_other_threads_use_its_captures() {
    let census = Census::default();
    for id in 0..30 {
        let start = |context: Snapshot| thread::spawn(move || context.run(counted::<0>));
        let racers =
            sync_scope(census.value::<0>(id), || [(); 3].map(|()| start(Snapshot::current())));
        assert_eq!(racers.map(|racer| racer.join().unwrap()), [Some(id); 3]);
        assert_eq!(census.alive(), 0);
    }
}
