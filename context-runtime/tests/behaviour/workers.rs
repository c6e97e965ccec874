//! Workers, batches and streams, which outlive a request or serve several.

use std::sync::mpsc;
use std::thread;

use context_runtime::{
    context, detached, entry_context, in_current_context, scope, sync_scope, with_context,
    ContextExt, Envelope, Snapshot,
};
use futures_util::{sink, stream, FutureExt, SinkExt, Stream, StreamExt};

use crate::support::*;

#[test]
fn a_worker_has_the_senders_context_only_while_it_handles_the_message() {
    let (jobs, queue) = mpsc::channel::<Envelope<u32>>();
    let worker = thread::spawn(move || {
        let handle = |job: Envelope<u32>| (job.open(|query| (query, tenant())), tenant());
        queue.into_iter().map(handle).collect::<Vec<_>>()
    });
    call_as(1, || jobs.send(Envelope::new(10))).unwrap();
    jobs.send(Envelope::new(20)).unwrap();
    call_as(3, move || jobs.send(Envelope::new(30))).unwrap();
    let handled = [((10, Some(1)), None), ((20, None), None), ((30, Some(3)), None)];
    assert_eq!(worker.join().unwrap(), handled);
}

#[tokio::test]
async fn a_snapshot_in_the_request_is_reinstalled_beneath_a_layer_that_spawns() {
    async fn buffered(request: Snapshot) -> [Option<u32>; 2] {
        let service = async move { [tenant(), request.bind(plain_tenant()).await] };
        tokio::spawn(service).await.unwrap()
    }

    let request = await_as(1, async { buffered(Snapshot::current()).await });
    assert_eq!(request.await, [None, Some(1)]);
}

#[test]
fn queued_work_runs_as_its_submitter_whoever_frees_the_resource() {
    #[entry_context(init = Tenant(2))]
    fn enqueue() -> Box<dyn FnOnce() -> u32> {
        Box::new(in_current_context!(|| context!(Tenant).0))
    }

    let (closure, envelope) = (enqueue(), call_as(3, || Envelope::new(())));
    assert_eq!(call_as(1, || (closure(), envelope.open(|()| tenant()))), (2, Some(3)));
}

#[test]
fn a_batch_runs_with_no_tenant_and_answers_each_under_its_own() {
    let batch = [1, 2].map(|id| call_as(id, || Envelope::new("row 7")));
    let flush = || detached(|| (tenant(), batch.map(|load| load.open(|row| (row, tenant())))));
    assert_eq!(call_as(1, flush), (None, [("row 7", Some(1)), ("row 7", Some(2))]));
}

#[test]
fn a_running_request_shared_with_another_takes_nothing_from_it() {
    let shared = await_as(1, async { (carried_tenant().await, user()) }).shared();
    assert!(shared.clone().now_or_never().is_none());
    let other = scope(User("eve"), await_as(2, shared));
    assert_eq!(finish(other), (Some(1), None));
}

#[test]
fn a_bound_stream_keeps_its_context_and_its_size_hint() {
    let sightings = Sightings::default();
    let on_drop = sightings.on_drop();
    let chunks = stream::iter(0..2).then(move |_| {
        let _owned = &on_drop;
        plain_tenant()
    });
    let body = call_as(1, || chunks.in_current_context());
    assert_eq!(body.size_hint(), (2, Some(2)));
    assert_eq!(finish(await_as(2, body.collect::<Vec<_>>())), [Some(1); 2]);
    assert_eq!(sightings.take(), [Some(1)]);
}

#[test]
fn a_stream_that_an_entry_returns_sees_that_entry_whoever_advances_it() {
    #[entry_context(init = Tenant(1))]
    fn generate() -> impl Stream<Item = u32> {
        stream::iter(0..2).then(|_| async { context!(Tenant).0 })
    }

    let mut items = Box::pin(generate());
    assert_eq!([2, 3].map(|id| finish(await_as(id, items.next()))), [Some(1); 2]);
}

#[test]
fn a_bound_iterator_produces_under_its_context_and_is_consumed_outside_it() {
    let items = only_tenant(1).bind((0..2).map(|_| tenant()));
    let seen: Vec<_> =
        call_as(2, || items.clone().chain(items.rev()).map(|item| (item, tenant())).collect());
    assert_eq!(seen, [(Some(1), Some(2)); 4]);
}

#[test]
fn a_bound_sink_accepts_items_under_its_context() {
    let sightings = Sightings::default();
    let log = sink::unfold(&sightings, |sightings, ()| async move {
        sightings.record();
        Ok::<_, ()>(sightings)
    });
    let mut log = Box::pin(only_tenant(1).bind(log));
    assert_eq!(finish(await_as(2, log.send(()))), Ok(()));
    assert_eq!(sightings.take(), [Some(1)]);
}

#[test]
fn a_miss_names_the_type_the_function_what_is_present_and_the_fix() {
    #[with_context(Tenant, check = runtime)]
    fn write_file() {}

    let message = panic_message(|| sync_scope(User("secret"), write_file));
    for part in ["support::Tenant`", "workers::write_file`", "support::User`", "entry_context"] {
        assert!(message.contains(part), "{part} is not in: {message}");
    }
    assert!(!message.contains("secret"));
}
