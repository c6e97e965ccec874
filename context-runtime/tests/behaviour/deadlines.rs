//! A deadline that every way of installing one can only shorten.

use std::time::{Duration, Instant};

use context_runtime::{
    entry_context, scope, sync_scope, try_get, Deadline, Envelope, Ref, Snapshot,
};

use crate::support::*;

fn current() -> Option<Instant> {
    try_get::<Deadline>().map(|deadline| deadline.instant())
}

#[entry_context(init = deadline)]
fn by_entry(deadline: Deadline) -> Option<Instant> {
    current()
}

#[entry_context(init = deadline)]
async fn by_async_entry(deadline: Deadline) -> Option<Instant> {
    current()
}

#[entry_context(init = deadline)]
fn by_shared_value(deadline: Ref<Deadline>) -> Option<Instant> {
    current()
}

fn soon_and_late() -> [Deadline; 2] {
    [1, 60].map(|seconds| Deadline::after(Duration::from_secs(seconds)))
}

#[test]
fn the_earlier_one_counts_however_it_is_installed() {
    let ways: [fn(Deadline) -> Option<Instant>; 6] = [
        |inner| by_entry(inner),
        |inner| finish(by_async_entry(inner)),
        |inner| by_shared_value(Snapshot::empty().with(inner).get().unwrap()),
        |inner| sync_scope(inner, current),
        |inner| finish(scope(inner, async { current() })),
        |inner| Snapshot::current().with(inner).run(current),
    ];
    let [soon, late] = soon_and_late();
    for way in ways {
        assert_eq!(sync_scope(soon, || way(late)), Some(soon.instant()));
        assert_eq!(sync_scope(late, || way(soon)), Some(soon.instant()));
    }
}

#[test]
fn a_scope_around_a_future_that_exists_already_shortens_it() {
    let [soon, late] = soon_and_late();
    for (outer, inner) in [(soon, late), (late, soon)] {
        assert_eq!(finish(scope(outer, scope(inner, async { current() }))), Some(soon.instant()));
        assert_eq!(finish(scope(outer, by_async_entry(inner))), Some(soon.instant()));
    }
}

#[test]
fn a_job_leaves_it_behind_and_clean_up_can_take_it_out() {
    let [soon, late] = soon_and_late();
    let job = sync_scope(soon, || call_as(1, || Envelope::new(())));
    assert_eq!(
        job.open(|()| (current(), tenant(), by_entry(late))),
        (None, Some(1), Some(late.instant()))
    );

    let afresh = sync_scope(soon, Snapshot::current).without::<Deadline>().with(late);
    assert_eq!(afresh.run(current), Some(late.instant()));
}

#[test]
fn no_length_of_time_panics() {
    assert!(Deadline::after(Duration::MAX).remaining() > Duration::from_secs(900_000_000));
    assert!(Deadline::after(Duration::ZERO).has_passed());
}
