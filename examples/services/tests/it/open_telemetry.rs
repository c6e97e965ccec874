//! The manual's OpenTelemetry recipe, and how our baggage meets OpenTelemetry's.

use std::collections::HashMap;

use axum::Router;
use axum::http::HeaderMap;
use axum::http::request::Parts;
use axum::routing::get;
use context_runtime::{entry_context, sync_scope, try_get, with_context};
use context_tower::{AcceptLayer, ContextLayer, Ctx, PropagateLayer};
use futures_util::future::join_all;
use opentelemetry::baggage::BaggageExt;
use opentelemetry::context::FutureExt;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span, TraceContextExt, Tracer, TracerProvider};
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::propagation::{BaggagePropagator, TraceContextPropagator};
use opentelemetry_sdk::trace::SdkTracerProvider;
use tokio::net::TcpListener;

use crate::web_service::client;

fn as_text(headers: &HeaderMap) -> HashMap<String, String> {
    let text =
        headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()));
    text.collect()
}

fn remote_parent(request: &mut Parts) -> Context {
    TraceContextPropagator::new().extract_with_context(&Context::new(), &as_text(&request.headers))
}

fn traced<F: Future>(future: F) -> impl Future<Output = F::Output> {
    future.with_context(try_get::<Context>().as_deref().cloned().unwrap_or_default())
}

#[entry_context(init = trace)]
async fn handler(trace: Ctx<Context>) -> String {
    tokio::spawn(background_work()).await.unwrap()
}

#[with_context(Context)]
async fn background_work() -> String {
    assert!(!Context::current().has_active_span(), "OpenTelemetry's own did not cross the spawn");
    traced(instrumented_library()).await
}

async fn instrumented_library() -> String {
    tokio::task::yield_now().await;
    let span = SdkTracerProvider::builder().build().tracer("library").start("query");
    span.span_context().trace_id().to_string()
}

async fn serve(app: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    url
}

#[tokio::test]
async fn a_span_in_a_spawned_task_joins_its_own_requests_trace() {
    let url = serve(Router::new().route("/", get(handler)).layer(ContextLayer::new(remote_parent)));
    let (url, client) = (url.await, client());
    join_all((1..=32).map(async |number| {
        let trace = format!("{number:032x}");
        let request =
            client.get(&url).header("traceparent", format!("00-{trace}-{number:016x}-01"));
        assert_eq!(request.send().await.unwrap().text().await.unwrap(), trace);
    }))
    .await;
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

#[tokio::test]
async fn each_side_reads_the_others_baggage() {
    const TENANT: &str = "Acme, Inc; a=b é";
    let mut ours = HeaderMap::new();
    sync_scope(TENANT, || PropagateLayer::new().send("tenant", |t: &&str| *t).inject(&mut ours));
    assert_eq!(read_by_open_telemetry(&as_text(&ours)), TENANT);

    let accept = AcceptLayer::new().trust("tenant", |name| Some(name.to_owned()));
    let app = Router::new().route("/", get(async |name: Ctx<String>| name.to_string()));
    let request = client().get(serve(app.layer(accept)).await);
    let request = request.header("baggage", &written_by_open_telemetry(TENANT)["baggage"]);
    assert_eq!(request.send().await.unwrap().text().await.unwrap(), TENANT);
}

/// When this fails, `context-tower` may be able to drop its own parser.
#[test]
fn open_telemetrys_propagator_changes_values() {
    let padded = HashMap::from([("baggage".into(), "tenant=YQ==".into())]);
    assert_eq!(read_by_open_telemetry(&padded), "YQ");
    assert_eq!(read_by_open_telemetry(&written_by_open_telemetry("%41")), "A");
    assert_eq!(read_by_open_telemetry(&written_by_open_telemetry(" a ")), "a");
}
