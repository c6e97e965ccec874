//! Async jobs, and senders that choose what goes along.

use std::future::Future;
use std::pin::Pin;

use context_runtime::{Envelope, Snapshot};

use crate::support::*;

fn from(tenant: u32) -> Envelope<u32> {
    call_as(tenant, || Envelope::new(tenant))
}

async fn plain(job: u32) -> (u32, Option<u32>) {
    (job, plain_tenant().await)
}

#[test]
fn every_form_of_handler_runs_under_the_sender_and_not_the_worker() {
    fn boxed(job: u32) -> Pin<Box<dyn Future<Output = (u32, Option<u32>)>>> {
        assert_eq!(tenant(), Some(job));
        Box::pin(plain(job))
    }
    async fn generic(
        job: Envelope<u32>,
        handle: impl AsyncFn(u32) -> (u32, Option<u32>),
    ) -> (u32, Option<u32>) {
        job.open_async(|job| handle(job)).await
    }

    let (mut count, owned) = (0, String::from("moved"));
    let seen = finish(await_as(99, async {
        [
            from(1).open_async(plain).await,
            from(2).open_async(boxed).await,
            from(3).open_async(|job| async move { plain(job).await }).await,
            from(4)
                .open_async(async |job| {
                    count += 1;
                    plain(job).await
                })
                .await,
            from(5)
                .open_async(async move |job| {
                    drop(owned);
                    plain(job).await
                })
                .await,
            from(6).open_async(async |job| (job, carried_tenant().await)).await,
            generic(from(7), plain).await,
        ]
    }));
    assert_eq!(seen, [1, 2, 3, 4, 5, 6, 7].map(|job| (job, Some(job))));
    assert_eq!(count, 1);
}

#[context_runtime::entry_context(init = Tenant(99), init = User("worker"))]
async fn annotated_worker(jobs: [Envelope<u32>; 3]) -> [(Option<u32>, Option<&'static str>); 3] {
    let [first, second, third] = jobs;
    let stored = async |_| (plain_tenant().await, user());
    [
        first.open_async(async |_| (plain_tenant().await, user())).await,
        second.open_async(|_| async { (carried_tenant().await, user()) }).await,
        third.open_async(stored).await,
    ]
}

#[test]
fn a_closure_in_an_annotated_worker_sees_only_the_senders_values() {
    assert_eq!(finish(annotated_worker([1, 2, 3].map(from))), [1, 2, 3].map(|id| (Some(id), None)));
}

#[test]
fn a_job_that_is_dropped_drops_under_its_sender() {
    let seen = Sightings::default();
    for polls in [0, 1] {
        let mut job = Box::pin(call_as(1, || Envelope::new(seen.on_drop())).open_async(hold));
        (0..polls).for_each(|_| assert!(poll_once(job.as_mut()).is_pending()));
        call_as(99, move || drop(job));
    }
    assert_eq!(seen.take(), [Some(1), Some(1)]);
}

#[test]
fn what_stays_behind_is_freed() {
    let census = Census::default();
    let context = Snapshot::empty().with(census.value::<0>(1)).with(Tenant(2)).with(User("ada"));
    let only = context.run(|| Envelope::new(()).only::<(Tenant, u8)>());
    let without = context.run(|| Envelope::new(()).without::<Counted>());
    drop(context);
    assert_eq!(census.alive(), 0);
    assert_eq!(only.open(|()| (tenant(), user())), (Some(2), None));
    assert_eq!(without.open(|()| (tenant(), user())), (Some(2), Some("ada")));
}
