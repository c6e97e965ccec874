//! Contexts that travel as values: envelopes, snapshots and queued work.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use context_check_programs::{Tenant, User, load, query, read, tenant};
use context_runtime::{ContextExt, Deadline, Envelope, Snapshot, entry_context, sync_scope};
use context_tower::BaggageCodec;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

#[tokio::test]
async fn a_worker_opens_envelopes() {
    let (queue, mut jobs) = tokio::sync::mpsc::unbounded_channel::<Envelope<u8>>();
    let worker = tokio::spawn(async move {
        let (first, second) = (jobs.recv().await.unwrap(), jobs.recv().await.unwrap());
        first.open(|_| tenant()) + second.open(|_| (load().in_current_context(),)).0.await
    });
    sync_scope(Tenant, || (0..2).for_each(|job| queue.send(Envelope::new(job)).unwrap()));
    assert_eq!(worker.await.unwrap(), 2);
}

#[tokio::test]
#[should_panic = "missing context"]
async fn a_plain_future_leaves_its_envelope() {
    let envelope = sync_scope(Tenant, || Envelope::new(1_u16));
    envelope.open(|_| (load(),)).0.await; // error: Tenant
}

#[test]
#[should_panic]
fn an_envelope_is_passed_on_by_a_second_worker() {
    let (first, firsts) = mpsc::channel::<Envelope<i8>>();
    let (second, seconds) = mpsc::channel::<Envelope<i16>>();
    let last = thread::spawn(move || seconds.recv().unwrap().open(|_| read::<User>() + tenant()));
    thread::spawn(move || firsts.recv().unwrap().open(|_| second.send(Envelope::new(0))));
    sync_scope(User, || first.send(Envelope::new(0))).unwrap(); // error: Tenant
    last.join().unwrap();
}

#[test]
fn a_snapshot_is_built_up() {
    let snapshot = Snapshot::empty().with(User).or(&sync_scope(Tenant, Snapshot::current));
    let reads = snapshot.bind(std::iter::once_with(tenant));
    let worker = thread::spawn(move || snapshot.run(read::<User>) + reads.sum::<u8>());
    assert_eq!(worker.join().unwrap(), 2);
}

#[test]
#[should_panic = "missing context"]
fn a_snapshot_starts_empty() {
    let empty = Snapshot::default(); // error: Tenant
    sync_scope(Tenant, || empty.with(User).run(tenant));
}

#[test]
#[should_panic = "missing context"]
fn a_snapshot_drops_the_type() {
    let snapshot = sync_scope(Tenant, Snapshot::current);
    let smaller = snapshot.without::<Tenant>(); // error: Tenant
    smaller.run(tenant);
}

#[tokio::test]
async fn bound_futures_are_queued() {
    let (queue, mut jobs) = tokio::sync::mpsc::unbounded_channel::<BoxFuture<i32>>();
    let worker = tokio::spawn(async move { jobs.recv().await.unwrap().await });
    sync_scope(Tenant, || queue.send(query().map(i32::from).in_current_context().boxed()).ok());
    assert_eq!(worker.await.unwrap(), 1);
}

#[test]
#[should_panic]
fn a_queued_closure_keeps_a_context_that_lacks_the_type() {
    type Job = Box<dyn FnOnce() -> i64 + Send>;
    #[entry_context(init = User)]
    fn submit(queue: &mpsc::Sender<Job>) {
        queue
            .send(Box::new(context_runtime::in_current_context!(move || i64::from(tenant()))))
            .unwrap();
    }
    let (queue, jobs) = mpsc::channel::<Job>();
    let worker = thread::spawn(move || sync_scope(Tenant, || jobs.recv().unwrap()()));
    submit(&queue); // error: Tenant
    worker.join().unwrap();
}

#[tokio::test]
#[should_panic = "missing context"]
async fn a_worker_spawns_the_plain_futures_that_it_is_sent() {
    async fn work(mut jobs: tokio::sync::mpsc::UnboundedReceiver<BoxFuture<'static, u32>>) {
        tokio::spawn(jobs.recv().await.unwrap()).await.unwrap(); // error: Tenant
    }
    let (queue, jobs) = tokio::sync::mpsc::unbounded_channel();
    sync_scope(Tenant, || queue.send(load().map(u32::from).boxed()).ok());
    work(jobs).await;
}

#[tokio::test]
async fn a_plain_future_stays_in_an_envelope_that_is_opened_async() {
    let (queue, mut jobs) = tokio::sync::mpsc::unbounded_channel::<Envelope<char>>();
    let worker = tokio::spawn(async move {
        let (first, second) = (jobs.recv().await.unwrap(), jobs.recv().await.unwrap());
        first.open_async(|_| load()).await + second.open_async(async |_| tenant()).await
    });
    let send = |job| queue.send(Envelope::new(job).only::<(User, Tenant)>()).unwrap();
    sync_scope(Tenant, || ['a', 'b'].map(send));
    assert_eq!(worker.await.unwrap(), 2);
}

#[tokio::test]
#[should_panic = "missing context"]
async fn the_workers_value_is_no_help_to_a_job() {
    let envelope = sync_scope(User, || Envelope::new(false)); // error: Tenant
    context_runtime::scope(Tenant, envelope.open_async(|_| load())).await;
}

#[test]
#[should_panic]
fn a_sender_leaves_the_type_out() {
    let (queue, jobs) = mpsc::channel::<Envelope<f32>>();
    let worker = thread::spawn(move || jobs.recv().unwrap().open(|_| tenant()));
    let whole = sync_scope(Tenant, || Envelope::new(0.0));
    queue.send(whole.only::<(User,)>()).unwrap(); // error: Tenant
    worker.join().unwrap();
}

#[test]
#[should_panic = "missing context"]
fn a_sender_takes_the_type_out() {
    let whole = sync_scope(Tenant, || Envelope::new(0.0_f64));
    let smaller = whole.without::<Tenant>(); // error: Tenant
    smaller.open(|_| tenant());
}

#[test]
#[should_panic = "missing context"]
fn a_job_has_no_deadline() {
    let deadline = Deadline::after(Duration::ZERO);
    let envelope = sync_scope(deadline, || Envelope::new("job")); // error: Deadline
    envelope.open(|_| read::<Deadline>());
}

#[test]
#[should_panic = "missing context"]
fn a_decoded_job_has_its_codecs_types() {
    struct Shard;
    let codec = BaggageCodec::new().value("tenant", |_: &Tenant| 1, |_| Some(Tenant));
    let codec = codec.optional("shard", |_: &Shard| 1, |_| Some(Shard));
    codec.decode("tenant=1").unwrap().run(tenant);
    codec.decode("tenant=1,shard=1").unwrap().run(read::<Shard>); // warning: Shard
    codec.decode("tenant=1").unwrap().run(read::<User>); // error: User
}
