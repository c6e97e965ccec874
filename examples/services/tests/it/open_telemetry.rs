//! The manual's OpenTelemetry recipes, and how our baggage meets OpenTelemetry's.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use axum::routing::get;
use context_runtime::{Envelope, detached, entry_context, sync_scope};
use context_tower::{AcceptLayer, ContextLayer, Ctx, PropagateLayer, RequestId};
use context_tracing::ContextFields;
use futures_util::future::join_all;
use opentelemetry::baggage::BaggageExt;
use opentelemetry::logs::{LogRecord, Logger, LoggerProvider};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span as _, TraceContextExt, TracerProvider};
use opentelemetry::{Context, InstrumentationScope, KeyValue};
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::logs::{InMemoryLogExporter, LogProcessor, SdkLogRecord, SdkLoggerProvider};
use opentelemetry_sdk::propagation::{BaggagePropagator, TraceContextPropagator};
use opentelemetry_sdk::trace::{
    InMemorySpanExporter, SdkTracerProvider, Span, SpanData, SpanProcessor,
};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tracing::{Instrument, Level, info_span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::web_service::client;

async fn trace(request: Request, next: Next) -> Response {
    let headers = HashMap::from(["traceparent", "tracestate"].map(|name| {
        let values = request.headers().get_all(name).iter().filter_map(|value| value.to_str().ok());
        (name.to_owned(), values.collect::<Vec<_>>().join(","))
    }));
    let span = info_span!("request");
    let _ = span.set_parent(TraceContextPropagator::new().extract(&headers));
    next.run(request).instrument(span).await
}

#[derive(Debug)]
struct AddFields(ContextFields);

impl SpanProcessor for AddFields {
    fn on_start(&self, span: &mut Span, _: &Context) {
        span.set_attributes(self.0.current().into_iter().map(|(k, v)| KeyValue::new(k, v)));
    }

    fn on_end(&self, _: SpanData) {}

    fn force_flush(&self) -> OTelSdkResult {
        Ok(())
    }

    fn shutdown_with_timeout(&self, _: Duration) -> OTelSdkResult {
        Ok(())
    }
}

impl LogProcessor for AddFields {
    fn emit(&self, record: &mut SdkLogRecord, _: &InstrumentationScope) {
        record.add_attributes(self.0.current());
    }

    fn force_flush(&self) -> OTelSdkResult {
        Ok(())
    }
}

fn add_fields() -> AddFields {
    AddFields(ContextFields::new().field_ref("request_id", |id: &RequestId| id))
}

/// The subscriber is global, because the work moves between threads.
static SPANS: LazyLock<InMemorySpanExporter> = LazyLock::new(|| {
    let exporter = InMemorySpanExporter::default();
    let provider = SdkTracerProvider::builder().with_span_processor(add_fields());
    let tracer = provider.with_simple_exporter(exporter.clone()).build().tracer("tests");
    let ours = Targets::new().with_target(module_path!(), Level::INFO);
    let layer = tracing_opentelemetry::layer().with_tracer(tracer);
    tracing_subscriber::registry().with(ours).with(layer).init();
    context_tracing::carry_spans();
    exporter
});

async fn serve(app: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    url
}

type Queue = mpsc::UnboundedSender<Envelope<oneshot::Sender<()>>>;

/// A worker that has a span of its own, which no job may take for its parent.
fn start_worker() -> Queue {
    let (queue, mut jobs): (Queue, _) = mpsc::unbounded_channel();
    let work = async move {
        while let Some(job) = jobs.recv().await {
            let done = job.open(|done| info_span!("queued").in_scope(|| done));
            done.send(()).unwrap();
        }
    };
    tokio::spawn(work.instrument(info_span!("worker")));
    queue
}

#[entry_context(init = id)]
async fn handler(id: Ctx<RequestId>, State(queue): State<Queue>) {
    let task = tokio::spawn(async {
        tokio::task::yield_now().await;
        info_span!("task").in_scope(|| ());
    });
    let blocking = tokio::task::spawn_blocking(|| info_span!("blocking").in_scope(|| ()));
    let [apart] = detached(|| [context_runtime::spawn(async { tracing::Span::current() })]);
    let (done, queued) = oneshot::channel();
    queue.send(Envelope::new(done)).unwrap();

    task.await.unwrap();
    blocking.await.unwrap();
    queued.await.unwrap();
    assert!(apart.await.unwrap().is_none());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn tasks_and_jobs_keep_their_own_requests_parent_and_fields() {
    LazyLock::force(&SPANS);
    let app = Router::new().route("/", get(handler).with_state(start_worker()));
    let url = serve(app.layer(from_fn(trace)).layer(ContextLayer::request_id())).await;
    let client = client();
    join_all((1..=32).map(async |number| {
        let trace = format!("{number:032x}");
        let request = client.get(&url).header("x-request-id", &trace);
        let request = request.header("traceparent", format!("00-{trace}-{number:016x}-01"));
        request.send().await.unwrap().error_for_status().unwrap();

        let spans = finished_trace(&trace).await;
        let mut names: Vec<_> = spans.iter().map(|span| &span.name).collect();
        names.sort();
        assert_eq!(names, ["blocking", "queued", "request", "task"]);
        let root = spans.iter().find(|span| span.name == "request").unwrap();
        assert_eq!(root.parent_span_id.to_string(), format!("{number:016x}"));
        for span in &spans {
            assert!(span == root || span.parent_span_id == root.span_context.span_id());
            assert!(span.attributes.contains(&KeyValue::new("request_id", trace.clone())));
        }
    }))
    .await;
}

/// Waits for the request's span, which closes when the last task lets go of it.
async fn finished_trace(trace: &str) -> Vec<SpanData> {
    for _ in 0..1000 {
        let mut spans = SPANS.get_finished_spans().unwrap();
        spans.retain(|span| span.span_context.trace_id().to_string() == trace);
        if spans.iter().any(|span| span.name == "request") {
            return spans;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("the span of {trace} is still open");
}

#[tokio::test]
async fn every_tracestate_header_is_kept() {
    LazyLock::force(&SPANS);
    let state = async || Context::current().span().span_context().trace_state().header();
    let url = serve(Router::new().route("/", get(state)).layer(from_fn(trace))).await;
    let request = client().get(url).header("traceparent", format!("00-{:032x}-{:016x}-01", 99, 1));
    let request = request.header("tracestate", "a=1,b=2").header("tracestate", "c=3");
    assert_eq!(request.send().await.unwrap().text().await.unwrap(), "a=1,b=2,c=3");
}

#[test]
fn a_log_record_gets_the_fields_before_it_is_batched() {
    let exporter = InMemoryLogExporter::default();
    let provider = SdkLoggerProvider::builder().with_log_processor(add_fields());
    let provider = provider.with_batch_exporter(exporter.clone()).build();
    let logger = provider.logger("tests");
    let emit = || logger.emit(logger.create_log_record());
    sync_scope("r-1".parse::<RequestId>().unwrap(), emit);
    emit();

    provider.force_flush().unwrap();
    let logs = exporter.get_emitted_logs().unwrap();
    let attributes = logs.iter().map(|log| log.record.attributes_iter().cloned().collect());
    let attributes: Vec<Vec<_>> = attributes.collect();
    assert_eq!(attributes, [vec![("request_id".into(), "r-1".to_owned().into())], vec![]]);
}

fn as_text(headers: &HeaderMap) -> HashMap<String, String> {
    headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into())).collect()
}

fn read_by_open_telemetry(headers: &HashMap<String, String>) -> String {
    BaggagePropagator::new().extract(headers).baggage().get("tenant").unwrap().to_string()
}

fn written_by_open_telemetry(tenant: &'static str) -> HashMap<String, String> {
    let (context, mut headers) =
        (Context::new().with_baggage([KeyValue::new("tenant", tenant)]), HashMap::new());
    BaggagePropagator::new().inject_context(&context, &mut headers);
    headers
}

async fn read_by_us(baggage: &str) -> String {
    let accept = AcceptLayer::new().trust("tenant", |name| Some(name.to_owned()));
    let show = async |name: Option<Ctx<String>>| name.map_or("absent".into(), |n| n.to_string());
    let request = client().get(serve(Router::new().route("/", get(show)).layer(accept)).await);
    request.header("baggage", baggage).send().await.unwrap().text().await.unwrap()
}

#[tokio::test]
async fn each_side_reads_the_others_baggage() {
    const TENANT: &str = "Acme, Inc; a=b é";
    let mut ours = HeaderMap::new();
    sync_scope(TENANT, || PropagateLayer::new().send("tenant", |t: &&str| *t).inject(&mut ours))
        .unwrap();
    assert_eq!(read_by_open_telemetry(&as_text(&ours)), TENANT);

    let theirs = written_by_open_telemetry(TENANT);
    assert_eq!(read_by_us(&theirs["baggage"]).await, TENANT);
}

#[tokio::test]
async fn a_backslash_that_open_telemetry_sends_unescaped_arrives() {
    let theirs = written_by_open_telemetry(r"corp\ada");
    assert_eq!(theirs["baggage"], r"tenant=corp\ada");
    assert_eq!(read_by_us(&theirs["baggage"]).await, r"corp\ada");
}

/// When this fails, `context-tower` may be able to drop its own parser.
#[test]
fn open_telemetrys_propagator_changes_values() {
    let padded = HashMap::from([("baggage".into(), "tenant=YQ==".into())]);
    assert_eq!(read_by_open_telemetry(&padded), "YQ");
    assert_eq!(read_by_open_telemetry(&written_by_open_telemetry("%41")), "A");
    assert_eq!(read_by_open_telemetry(&written_by_open_telemetry(" a ")), "a");
}
