//! With tower-http's request id, extensions and a span, each set up to do no more than it must.

use axum::extract::Request;
use axum::routing::get;
use axum::{Extension, Router};
use tower::util::MapRequestLayer;
use tower_http::request_id::{
    MakeRequestUuid, PropagateRequestIdLayer, RequestId, SetRequestIdLayer,
};
use tower_http::trace::TraceLayer;
use tracing::{Span, Subscriber, info, info_span};
use tracing_subscriber::prelude::*;

use super::{Tenant, User};

pub fn subscriber() -> impl Subscriber + Send + Sync {
    let json = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false);
    tracing_subscriber::registry().with(json)
}

pub fn request_id() -> (SetRequestIdLayer<MakeRequestUuid>, PropagateRequestIdLayer) {
    (SetRequestIdLayer::x_request_id(MakeRequestUuid), PropagateRequestIdLayer::x_request_id())
}

pub fn tenant() -> MapRequestLayer<fn(Request) -> Request> {
    MapRequestLayer::new(|mut request| {
        let tenant = Tenant::of(request.headers());
        request.extensions_mut().insert(tenant);
        request
    })
}

pub fn user() -> MapRequestLayer<fn(Request) -> Request> {
    MapRequestLayer::new(|mut request| {
        let user = User::of(request.headers());
        request.extensions_mut().insert(user);
        request
    })
}

pub fn span(request: &Request) -> Span {
    let values = request.extensions();
    info_span!(
        "request",
        request_id = values.get::<RequestId>().unwrap().header_value().to_str().unwrap(),
        tenant = values.get::<Tenant>().unwrap().0,
        user = values.get::<User>().unwrap().0,
    )
}

pub fn app() -> Router {
    let trace = TraceLayer::new_for_http().make_span_with(span);
    let trace = trace.on_request(()).on_response(()).on_body_chunk(()).on_eos(()).on_failure(());
    Router::new().route("/", get(handler)).layer((request_id(), tenant(), user(), trace))
}

/// With nothing to log, it needs no span.
pub fn quiet_app() -> Router {
    Router::new().route("/", get(handler)).layer((request_id(), tenant(), user()))
}

async fn handler(Extension(tenant): Extension<Tenant>, Extension(user): Extension<User>) -> String {
    info!("started");
    let answer = load(&tenant, &user).await;
    info!(bytes = answer.len(), "finished");
    answer
}

async fn load(tenant: &Tenant, user: &User) -> String {
    tokio::task::yield_now().await;
    info!(rows = 1, "loaded");
    format!("{} {};", tenant.0, user.0)
}
