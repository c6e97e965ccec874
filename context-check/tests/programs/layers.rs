//! The order of layers, and layers outside a router.

use std::convert::Infallible;

use axum::error_handling::HandleErrorLayer;
use axum::http::request::Parts;
use axum::http::{Request, Response, StatusCode};
use axum::middleware::from_fn;
use axum::routing::get;
use axum::{Router, ServiceExt};
use context_check_programs::read;
use context_runtime::{scope, sync_scope};
use context_tower::ContextLayer;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tower::{BoxError, Layer, ServiceBuilder};

use crate::serving::{Value, ask, layer, listen, log, page, serve, types};

fn layer_from<Needed: Value, T: Value>() -> ContextLayer {
    ContextLayer::try_new(async |_: &mut Parts| {
        read::<Needed>();
        Ok::<_, StatusCode>(T::default())
    })
}

#[tokio::test]
async fn each_layer_sees_those_outside_it() {
    types!(A, B, C, D);
    let stack = ServiceBuilder::new()
        .layer(layer::<A>())
        .layer(from_fn(log::<A>))
        .layer(layer_from::<A, B>());
    let app = Router::new().route("/", get(page::<D>));
    serve(app.layer((layer_from::<B, C>(), layer_from::<C, D>())).layer(stack), &["/"]).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn a_builder_needs_a_layer_beneath_it() {
    types!(A, B);
    let app = Router::new().route("/", get(page::<B>)).layer(layer::<A>());
    let app = app.layer(layer_from::<A, B>()); // error: A
    serve(app, &["/"]).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn middleware_stands_between_two_layers_in_a_builder() {
    types!(A, B);
    let stack =
        ServiceBuilder::new().layer(layer::<A>()).layer(from_fn(log::<B>)).layer(layer::<B>());
    let app = Router::new().route("/", get(page::<B>)).layer(stack); // error: B
    serve(app, &["/"]).await;
}

#[tokio::test]
async fn an_optional_layer_leaves_a_doubt() {
    types!(A);
    let optional = ContextLayer::try_optional(async |_: &mut Parts| Ok::<_, StatusCode>(Some(A)));
    let app = Router::new().route("/", get(page::<A>)); // warning: A
    serve(app.layer(optional), &["/"]).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn a_server_does_not_inherit() {
    types!(A);
    let app = Router::new().route("/", get(page::<A>)); // error: A
    scope(A, serve(app, &["/"])).await;
}

#[tokio::test]
async fn an_inheriting_layer_does() {
    types!(A);
    let app = Router::new().route("/", get(page::<A>));
    serve(app.layer(sync_scope(A, ContextLayer::inherit)), &["/"]).await;
}

#[tokio::test]
async fn a_layer_stands_outside_the_router() {
    types!(A);
    let app = layer::<A>().layer(Router::new().route("/", get(page::<A>)));
    let app = tower::util::MapResponse::new(app, axum::response::IntoResponse::into_response);
    let (listener, address) = listen().await;
    let app = ServiceExt::<axum::extract::Request>::into_make_service(app);
    tokio::spawn(async { axum::serve(listener, app).await });
    ask(address, &["/"]).await;
}

#[tokio::test]
async fn a_buffer_stands_between_two_layers() {
    types!(A);
    let stack = ServiceBuilder::new()
        .layer(HandleErrorLayer::new(async |_: BoxError| StatusCode::BAD_GATEWAY))
        .layer(layer::<A>())
        .buffer(4)
        .layer(ContextLayer::restore());
    serve(Router::new().route("/", get(page::<A>)).layer(stack), &["/"]).await;
}

async fn answer<T: Value>(_: Request<Incoming>) -> Result<Response<String>, Infallible> {
    Ok(Response::new(page::<T>().await))
}

#[tokio::test]
async fn hyper_serves_a_stack() {
    types!(A);
    let service = ServiceBuilder::new().layer(layer::<A>()).service_fn(answer::<A>);
    let (listener, address) = listen().await;
    tokio::spawn(async move {
        let socket = TokioIo::new(listener.accept().await.unwrap().0);
        http1::Builder::new().serve_connection(socket, TowerToHyperService::new(service)).await
    });
    ask(address, &["/"]).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn hyper_serves_a_stack_that_lacks_the_layer() {
    types!(A, B);
    let service = ServiceBuilder::new().layer(layer::<B>()).service_fn(answer::<A>);
    let (listener, address) = listen().await;
    let connection = async move {
        let socket = TokioIo::new(listener.accept().await.unwrap().0);
        http1::Builder::new().serve_connection(socket, TowerToHyperService::new(service)).await
    };
    tokio::spawn(connection); // error: A
    ask(address, &["/"]).await;
}

#[test]
#[should_panic = "missing context"]
fn a_layer_reads_as_it_is_applied() {
    types!(A);
    let reading = tower::layer::layer_fn(|inner: u8| inner + read::<A>());
    ServiceBuilder::new().layer(reading).service(0); // error: A
}
