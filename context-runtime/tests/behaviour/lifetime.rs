//! When values are freed, and what a cancelled future's destructors see.

use std::future::Future;
use std::pin::Pin;

use context_runtime::{
    detached, entry_context, scope, spawn, sync_scope, try_get, with_context, Snapshot,
};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::support::*;

type Boxed = Pin<Box<dyn Future<Output = ()> + Send>>;

#[with_context]
async fn carried_hold<T>(value: T, #[context] _tenant: Option<&Tenant>) {
    hold(value).await;
}

/// One pending future of each kind of wrapper, all for tenant 1.
fn wrappers(sightings: &Sightings) -> [Boxed; 4] {
    [
        Box::pin(scope(Tenant(1), hold(sightings.on_drop()))),
        Box::pin(only_tenant(1).bind(hold(sightings.on_drop()))),
        Box::pin(scope(Tenant(1), carried_hold(sightings.on_drop()))),
        Box::pin(scope(Tenant(1), add_user(sightings.on_drop()))),
    ]
}

#[entry_context(init = User("ada"))]
async fn add_user<T>(value: T) {
    hold(value).await;
}

#[test]
fn a_future_drops_under_its_context_whether_or_not_it_was_polled() {
    let sightings = Sightings::default();
    for polls in 0..3 {
        for mut future in wrappers(&sightings) {
            (0..polls).for_each(|_| assert!(poll_once(future.as_mut()).is_pending()));
            on_a_new_thread(|| call_as(2, || (drop(future), sightings.record())));
            assert_eq!(sightings.take(), [Some(1), Some(2)]);
        }
    }
}

#[test]
fn a_cancelled_entry_drops_its_locals_under_what_it_installed() {
    let sightings = Sightings::default();
    let mut entry = Box::pin(await_as(1, hold(sightings.on_drop())));
    assert!(poll_once(entry.as_mut()).is_pending());
    drop(entry);
    assert_eq!(sightings.take(), [Some(1)]);
}

#[test]
fn a_suspended_scope_is_invisible_and_scopes_can_end_in_any_order() {
    let [mut first, mut second] = [1, 2].map(|id| Box::pin(await_as(id, carried_tenant())));
    assert!(poll_once(first.as_mut()).is_pending() && poll_once(second.as_mut()).is_pending());
    assert_eq!(tenant(), None);
    assert_eq!([finish(first), tenant(), finish(second), tenant()], [Some(1), None, Some(2), None]);
}

#[entry_context(isolate, init = Tenant(0))]
async fn isolated_worker(started: oneshot::Sender<Option<u32>>) {
    hold(started.send(counted::<0>())).await;
}

#[tokio::test]
async fn a_long_lived_worker_does_not_keep_the_request_that_started_it() {
    #[entry_context(init = value)]
    async fn request(value: Counted) -> [JoinHandle<()>; 4] {
        let ((first, started), (second, also_started)) = (oneshot::channel(), oneshot::channel());
        let workers = [
            tokio::spawn(isolated_worker(first)),
            spawn(isolated_worker(second)),
            tokio::spawn(detached(Snapshot::current).bind(hold(()))),
            tokio::spawn(Snapshot::empty().bind(hold(()))),
        ];
        assert_eq!((started.await, also_started.await), (Ok(None), Ok(None)));
        workers
    }

    let census = Census::default();
    let workers = request(census.value(1)).await;
    assert_eq!(census.alive(), 0);
    assert!(!workers.iter().any(JoinHandle::is_finished));
}

#[tokio::test]
async fn an_inheriting_task_keeps_the_value_until_it_ends() {
    let census = Census::default();
    let task = sync_scope(census.value::<0>(1), || Some(spawn(hold(())))).unwrap();
    sleep().await;
    assert_eq!(census.alive(), 1);
    task.abort();
    assert!(task.await.is_err());
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_long_line_of_descendants_keeps_no_shadowed_value() {
    let census = Census::default();
    let mut latest = only_tenant(1);
    for id in 0..10_000 {
        latest = latest.run(|| match id % 2 {
            0 => sync_scope(census.value::<0>(id), Snapshot::current),
            _ => sync_scope(census.value::<1>(id), Snapshot::current),
        });
        assert!(census.alive() <= 2);
    }
    assert_eq!(latest.run(|| (tenant(), counted::<0>())), (Some(1), Some(9998)));
    drop(latest);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_ref_keeps_only_its_own_value() {
    let census = Census::default();
    let three = || {
        let first = Snapshot::empty().with(census.value::<0>(10));
        first.with(census.value::<1>(11)).with(census.value::<2>(12))
    };

    let oldest = three().run(try_get::<Counted<0>>).unwrap();
    assert_eq!((*oldest.id, census.alive()), (10, 1));
    let newest = three().get::<Counted<2>>().unwrap().clone();
    assert_eq!((*newest.id, census.alive()), (12, 2));
    on_a_new_thread(|| drop((oldest, newest)));
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_snapshot_without_a_type_lets_its_value_go() {
    let census = Census::default();
    let rest = Snapshot::empty().with(census.value::<0>(1)).with(Tenant(1)).without::<Counted>();
    assert_eq!((rest.run(tenant), census.alive()), (Some(1), 0));
}

#[test]
fn a_value_lives_until_the_last_of_many_captures_is_dropped_anywhere() {
    let census = Census::default();
    let mut captures: Vec<Snapshot> =
        sync_scope(census.value::<0>(1), || (0..1000).map(|_| Snapshot::current()).collect());
    let (last, half) = (captures.pop().unwrap(), captures.split_off(500));
    on_a_new_thread(|| last.run(|| drop(half)));
    drop(captures);
    assert_eq!((last.run(counted::<0>), census.alive()), (Some(1), 1));
    drop(last);
    assert_eq!(census.alive(), 0);
}

#[test]
fn refs_that_outlive_their_scope_keep_only_their_own_value() {
    let census = Census::default();
    let context = Snapshot::empty().with(census.value::<0>(1)).with(census.value::<1>(2));
    let mut refs = context.run(|| {
        let read = || try_get::<Counted<0>>().unwrap();
        let sent = read();
        on_a_new_thread(move || drop(sent));
        vec![read(), read(), sync_scope(Tenant(1), read), read().clone()]
    });
    drop(context);
    while let Some(held) = refs.pop() {
        assert_eq!((*held.id, census.alive()), (1, 1));
    }
    assert_eq!(census.alive(), 0);
}
