//! Building, rejecting, stacking, inheriting and restoring.

use std::convert::Infallible;
use std::future::{Ready, ready};

use axum::Router;
use axum::body::Body;
use axum::middleware::{Next, from_fn};
use axum::routing::get;
use context_runtime::{Snapshot, entry_context, scope, sync_scope, try_get, with_context};
use context_tower::{ContextLayer, RequestId, response_context};
use http::request::Parts;
use http::{Request, Response, StatusCode};
use tower::buffer::Buffer;
use tower::{Layer, Service, ServiceBuilder, ServiceExt, service_fn};

use crate::support::*;

/// Answers with what its `call` sees, which is not always what its future would.
fn user_in_call(_: Request<Body>) -> Ready<Result<Response<String>, Infallible>> {
    ready(Ok(Response::new(current_user())))
}

async fn user_in_future() -> String {
    tokio::task::yield_now().await;
    current_user()
}

async fn context_of(user: &str) -> Snapshot {
    let response = user_layer().layer(service_fn(user_in_call)).oneshot(get_as(user, "/")).await;
    response_context(&response.unwrap())
}

#[tokio::test]
async fn call_and_future_see_the_value_and_the_caller_does_not() {
    let call = user_layer().layer(service_fn(user_in_call));
    assert_eq!(text(call.oneshot(get_as("ada", "/")).await.unwrap()).await, "ada");
    let future = Router::new().route("/", get(user_in_future)).layer(user_layer());
    assert_eq!(text(future.oneshot(get_as("bob", "/")).await.unwrap()).await, "bob");
    assert_eq!(current_user(), "nobody");
}

#[tokio::test]
async fn a_rejection_is_the_response_and_the_inner_service_is_not_called() {
    async fn refuse(_: &mut Parts) -> Result<User, (StatusCode, String)> {
        tokio::task::yield_now().await;
        Err((StatusCode::FORBIDDEN, format!("not {}", try_get::<RequestId>().unwrap())))
    }
    let app = Router::new()
        .route("/", get("reached"))
        .layer(ContextLayer::try_new(refuse))
        .layer(ContextLayer::request_id());

    for mut connection in Connection::both(serve(app).await).await {
        let response = connection.send(get_as("ada", "/")).await.unwrap();
        assert_eq!(response.status(), 403);
        assert_eq!(response.headers()["x-request-id"], "id-ada");
        assert_eq!(response.headers()["content-length"], "10");
        assert_eq!(text(response).await, "not id-ada");
    }
}

#[tokio::test]
async fn an_optional_builder_that_finds_nothing_hides_an_outer_value() {
    let forget = ContextLayer::new(|request| request.headers.remove("user"));
    let service =
        ServiceBuilder::new().layer((user_layer(), forget, user_layer())).service_fn(user_in_call);
    assert_eq!(text(service.oneshot(get_as("ada", "/")).await.unwrap()).await, "nobody");
}

#[tokio::test]
async fn an_async_builder_calls_the_service_that_was_made_ready() {
    // `ConcurrencyLimit` panics if a clone without the permit is called.
    let mut service =
        ServiceBuilder::new().layer(user_layer()).concurrency_limit(1).service_fn(user_in_call);
    for user in ["ada", "bob"] {
        let response = service.ready().await.unwrap().call(get_as(user, "/")).await.unwrap();
        assert_eq!(text(response).await, user);
    }
}

#[tokio::test]
async fn a_scope_opened_between_two_layers_is_kept() {
    let app = Router::new()
        .route("/", get(async || format!("{} {}", current_user(), try_get::<char>().unwrap())))
        .layer(user_layer())
        .layer(from_fn(async |request, next: Next| scope('x', next.run(request)).await))
        .layer(ContextLayer::request_id());
    assert_eq!(text(app.oneshot(get_as("ada", "/")).await.unwrap()).await, "ada x");
}

#[tokio::test]
async fn buffer_loses_the_context_and_restore_brings_it_back() {
    let buffered = || ServiceBuilder::new().layer(user_layer()).buffer(4);
    let lost = buffered().service_fn(user_in_call);
    assert_eq!(text(lost.oneshot(get_as("ada", "/")).await.unwrap()).await, "nobody");
    let restored = buffered().layer(ContextLayer::restore()).service_fn(user_in_call);
    assert_eq!(text(restored.oneshot(get_as("ada", "/")).await.unwrap()).await, "ada");
}

#[tokio::test]
async fn a_worker_started_by_one_request_does_not_lend_its_context_to_others() {
    let inner = ContextLayer::request_id().layer(service_fn(user_in_call));
    let (buffer, worker) = Buffer::pair(inner, 4);
    tokio::spawn(context_of("first").await.bind(worker));

    let layered = user_layer().layer(buffer.clone());
    assert_eq!(text(layered.clone().oneshot(get_as("ada", "/")).await.unwrap()).await, "ada");
    assert_eq!(text(layered.oneshot(get_with("/", &[])).await.unwrap()).await, "nobody");
    assert_eq!(text(buffer.oneshot(get_with("/", &[])).await.unwrap()).await, "nobody");
}

#[tokio::test]
async fn a_request_never_starts_from_its_callers_values() {
    let app = Router::new()
        .route("/", get(async || format!("{:?} {}", try_get::<char>().is_some(), current_user())))
        .layer(ContextLayer::request_id());
    for caller in [Snapshot::empty().with('x'), context_of("admin").await.with('x')] {
        let response = caller.bind(app.clone().oneshot(get_with("/", &[]))).await;
        assert_eq!(text(response.unwrap()).await, "false nobody");
    }
}

#[tokio::test]
async fn a_response_has_the_innermost_context() {
    let app = Router::new().route("/", get(())).layer((ContextLayer::request_id(), user_layer()));
    let response = app.oneshot(get_as("ada", "/")).await.unwrap();
    let context = response_context(&response);
    assert_eq!(context.run(current_user), "ada");
    assert_eq!(context.get::<RequestId>().unwrap().as_str(), "id-ada");
}

#[tokio::test]
async fn a_cached_response_does_not_bring_back_its_first_request() {
    let app = Router::new().route("/", get(())).layer((ContextLayer::request_id(), user_layer()));
    let cached = app.oneshot(get_as("ada", "/")).await.unwrap().map(|_| String::new());
    let cache = service_fn(|_| ready(Ok::<_, Infallible>(cached.clone())));

    let response = ContextLayer::request_id().layer(cache).oneshot(get_as("bob", "/")).await;
    let response = response.unwrap();
    assert_eq!(response.headers()["x-request-id"], "id-bob");
    assert_eq!(response_context(&response).run(current_user), "nobody");
}

struct Config(&'static str);

#[with_context(check = runtime)]
async fn configured(#[context] config: &Config) -> String {
    format!("{} {}", config.0, current_user())
}

#[tokio::test]
#[entry_context(init = Config("staging"))]
async fn config_from_main_reaches_a_served_handler_only_through_inherit() {
    let app = Router::new().route("/", get(configured)).layer(user_layer());

    let inheriting = app.clone().layer(ContextLayer::inherit());
    let mut inheriting = Connection::http1(serve(inheriting).await).await;
    assert_eq!(inheriting.fetch(get_as("ada", "/")).await, "staging ada");
    assert_eq!(inheriting.fetch(get_with("/", &[])).await, "staging nobody");

    let mut plain = Connection::http1(serve(app).await).await;
    assert!(plain.send(get_as("ada", "/")).await.is_err(), "the handler panics");
}

#[tokio::test]
async fn inherit_beneath_another_layer_adds_what_the_request_lacks() {
    let inherit = sync_scope(Config("staging"), || sync_scope('i', ContextLayer::inherit));
    let handler = async || {
        assert_eq!((try_get::<Config>().unwrap().0, *try_get::<char>().unwrap()), ("staging", 'r'));
    };
    let app =
        Router::new().route("/", get(handler)).layer(inherit).layer(ContextLayer::new(|_| 'r'));
    assert_eq!(app.oneshot(get_as("ada", "/")).await.unwrap().status(), 200);
}
