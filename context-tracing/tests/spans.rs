//! `carry_spans`. It holds for the whole process, as does the subscriber that every thread needs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, Once, mpsc};

use context_runtime::{Envelope, detached, entry_context, sync_scope};
use rayon::prelude::*;
use tracing::{Event, Id, Instrument, Span, Subscriber, debug_span, info_span};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{Layer, Registry};

/// For each event, its target and the name of its span.
static EVENTS: Mutex<Vec<(&str, Option<&str>)>> = Mutex::new(Vec::new());

struct Record;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Record {
    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let span = context.event_span(event).map(|span| span.name());
        EVENTS.lock().unwrap().push((event.metadata().target(), span));
    }
}

fn start() {
    static SUBSCRIBED: Once = Once::new();
    SUBSCRIBED.call_once(|| {
        // The second layer keeps debug spans alive, which the first then does not see.
        let all = Record.with_filter(LevelFilter::INFO).and_then(Alerts);
        tracing_subscriber::registry().with(all).init();
    });
    context_tracing::carry_spans();
}

/// Detaches with a span's lock held, and wants that lock when the span is exited.
struct Alerts;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Alerts {
    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        if let ("alert", Some(span)) = (event.metadata().target(), context.event_span(event)) {
            let _locked = span.extensions();
            assert_eq!(detached(current), None);
        }
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        context.span(id).unwrap().extensions_mut();
    }
}

fn current() -> Option<Id> {
    Span::current().id()
}

fn is_open(id: &Id) -> bool {
    tracing::dispatcher::get_default(|it| it.downcast_ref::<Registry>().unwrap().span(id).is_some())
}

#[entry_context(init = 1_u8)]
async fn spans_of_tasks() -> [Option<Id>; 5] {
    let task = tokio::spawn(async {
        tokio::task::yield_now().await;
        current()
    });
    let nested = tokio::spawn(async { tokio::spawn(async { current() }).await.unwrap() });
    let blocking = tokio::task::spawn_blocking(current);
    let queued = tokio::spawn(Envelope::new(()).open_async(async |()| {
        tokio::task::yield_now().await;
        current()
    }));
    let thread = std::thread::spawn(current).join().unwrap();
    [
        task.await.unwrap(),
        nested.await.unwrap(),
        blocking.await.unwrap(),
        queued.await.unwrap(),
        thread,
    ]
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn tasks_and_blocking_jobs_keep_their_own_requests_span() {
    start();
    let requests = (0..64).map(|number| {
        let span = if number % 4 == 0 { Span::none() } else { info_span!("request") };
        (span.id(), tokio::spawn(spans_of_tasks().instrument(span)))
    });
    for (id, request) in requests.collect::<Vec<_>>() {
        assert_eq!(request.await.unwrap(), [(); 5].map(|()| id.clone()));
    }
}

#[entry_context(init = 1_u8)]
fn spans_of_rayon_jobs(pool: &rayon::ThreadPool) -> Vec<Option<Id>> {
    let (sender, spawned) = mpsc::channel();
    pool.spawn(move || sender.send(current()).unwrap());
    let slowly = |yields| {
        (0..yields).for_each(|_| std::thread::yield_now());
        current()
    };
    let mut spans: Vec<_> = pool.install(|| {
        let pairs = (0..64).into_par_iter().map(|_| rayon::join(|| slowly(1), || slowly(2)));
        pairs.flat_map_iter(<[_; 2]>::from).collect()
    });
    spans.push(spawned.recv().unwrap());
    spans
}

#[test]
fn rayon_jobs_keep_their_own_requests_span_while_threads_steal() {
    start();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let serve = || {
        for number in 0..50 {
            let span = if number % 4 == 0 { Span::none() } else { info_span!("request") };
            assert_eq!(span.in_scope(|| spans_of_rayon_jobs(&pool)), vec![span.id(); 129]);
        }
    };
    std::thread::scope(|threads| (0..6).for_each(|_| drop(threads.spawn(serve))));
    assert_eq!(pool.broadcast(|_| current()), [const { None }; 4]);
}

#[test]
fn a_job_with_no_span_does_not_take_the_one_it_is_run_in() {
    start();
    let job = Envelope::new(());
    let (outer, inner) = (info_span!("outer").entered(), info_span!("inner").entered());
    assert_eq!(job.open(|()| current()), None);

    assert_eq!(current(), inner.id());
    drop(inner);
    assert_eq!(current(), outer.id());
    drop(outer);
    assert_eq!(current(), None);
}

#[test]
fn a_job_gets_its_span_though_the_thread_has_entered_it_beneath_another() {
    start();
    let (first, second) = (info_span!("first"), info_span!("second"));
    let job_of = |span: &Span| span.in_scope(|| Envelope::new(()));
    let (outer, middle, inner) = (job_of(&first), job_of(&second), job_of(&first));
    let seen = outer.open(|()| middle.open(|()| [inner.open(|()| current()), current()]));
    assert_eq!(seen, [first.id(), second.id()]);
}

#[test]
fn a_layer_that_filters_a_jobs_span_out_does_not_see_another_requests() {
    start();
    let job = debug_span!("hidden").in_scope(|| Envelope::new(()));
    info_span!("other").in_scope(|| {
        job.open(|()| tracing::info!(target: "in_job", "running"));
        tracing::info!(target: "after_job", "done");
    });
    let events = EVENTS.lock().unwrap();
    assert_eq!(*events, [("in_job", None), ("after_job", Some("other"))]);
}

#[test]
fn a_job_that_panics_leaves_its_worker_in_its_own_span() {
    start();
    let job = info_span!("request").in_scope(|| Envelope::new(()));
    let worker = info_span!("worker").entered();
    assert!(catch_unwind(AssertUnwindSafe(|| job.open(|()| panic!("failed")))).is_err());
    assert_eq!(current(), worker.id());
}

#[test]
fn a_span_closes_with_its_last_job_and_detached_work_does_not_hold_it() {
    start();
    let span = info_span!("request");
    let id = span.id().unwrap();
    let jobs = || (Envelope::new(()), detached(|| Envelope::new(())));
    let (job, apart) = span.in_scope(|| sync_scope(1_u8, jobs));
    drop(span);

    assert!(is_open(&id));
    job.open(drop);
    assert!(!is_open(&id));
    assert_eq!(apart.open(|()| current()), None);
}

#[tokio::test]
async fn a_tasks_own_span_wins() {
    start();
    let (request, own) = (info_span!("request"), info_span!("own"));
    let task = async { current() }.instrument(own.clone());
    assert_eq!(request.in_scope(|| context_runtime::spawn(task)).await.unwrap(), own.id());
}

#[test]
fn a_layer_may_detach_while_it_holds_a_spans_lock() {
    start();
    let (done, is_done) = mpsc::channel();
    std::thread::spawn(move || {
        let span = info_span!("request").entered();
        tracing::debug!(target: "alert", "failed");
        done.send(current() == span.id())
    });
    assert_eq!(is_done.recv_timeout(std::time::Duration::from_secs(60)), Ok(true));
}

#[test]
fn a_job_that_queues_its_next_run_keeps_only_a_few_spans_open() {
    start();
    let (mut job, mut runs) = (Envelope::new(()), Vec::new());
    for _ in 0..100 {
        job = job.open(|()| {
            let run = info_span!("run").entered();
            runs.push(run.id().unwrap());
            Envelope::new(())
        });
        assert!(runs.iter().filter(|run| is_open(run)).count() <= 8);
    }
}
