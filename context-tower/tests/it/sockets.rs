//! What only a real connection shows. One thread serves all, so anything left on it would be seen.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use context_tower::ContextLayer;
use futures_util::future::join_all;
use http::Response;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::sync::Barrier;
use tokio::sync::mpsc::unbounded_channel;
use tower::ServiceBuilder;

use crate::support::*;

#[tokio::test]
async fn requests_on_one_kept_alive_connection_share_nothing() {
    let users = Users::default();
    let app = Router::new()
        .route("/layered", get(async || current_user()))
        .layer(users.layer())
        .route("/bare", get(async || current_user()));
    let mut connection = Connection::http1(serve(app).await).await;

    for user in ["ada", "bob"] {
        assert_eq!(connection.fetch(get_as(user, "/layered")).await, user);
        assert_eq!(connection.fetch(get_with("/layered", &[])).await, "nobody");
        assert_eq!(connection.fetch(get_as(user, "/layered")).await, user);
        eventually("the idle connection holds no context", || users.alive() == 0).await;
        assert_eq!(connection.fetch(get_as(user, "/bare")).await, "nobody");
    }
}

#[tokio::test]
async fn streams_multiplexed_on_one_connection_share_nothing() {
    const STREAMS: usize = 50;
    let all_in_flight = Arc::new(Barrier::new(STREAMS));
    let handler = async move || {
        let before = current_user();
        all_in_flight.wait().await;
        format!("{before} {}", current_user())
    };
    let app = Router::new().route("/", get(handler)).layer(user_layer());
    let connection = Connection::http2(serve(app).await).await;

    join_all((0..STREAMS).map(async |n| {
        let answer = connection.share().fetch(get_as(&format!("u{n}"), "/")).await;
        assert_eq!(answer, format!("u{n} u{n}"));
    }))
    .await;
}

#[tokio::test]
async fn a_disconnect_drops_the_handler_under_its_context_and_frees_it() {
    let (users, (report, mut reports)) = (Users::default(), unbounded_channel());
    let stuck = async move || {
        let _guard = ReportsDrop(report.clone());
        report.send("started".into()).unwrap();
        std::future::pending::<()>().await;
    };
    let address = serve(Router::new().route("/", get(stuck)).layer(users.layer())).await;

    for mut connection in Connection::both(address).await {
        let client = tokio::spawn(async move { connection.send(get_as("ada", "/")).await });
        assert_eq!(reports.recv().await.unwrap(), "started");
        assert_eq!(users.alive(), 1);
        client.abort();
        assert_eq!(reports.recv().await.unwrap(), "ada");
        eventually("the context is freed", || users.alive() == 0).await;
    }
}

#[tokio::test]
async fn a_panic_leaves_nothing_behind() {
    let (users, (report, mut drops)) = (Users::default(), unbounded_channel());
    let failing = async move || -> () {
        let _guard = ReportsDrop(report.clone());
        panic!("the handler fails on purpose");
    };
    let app = Router::new()
        .route("/panic", get(failing))
        .layer(users.layer())
        .route("/bare", get(async || current_user()));
    let address = serve(app).await;

    for mut connection in Connection::both(address).await {
        assert!(connection.send(get_as("ada", "/panic")).await.is_err());
        assert_eq!(drops.recv().await.unwrap(), "ada");
        eventually("the context is freed", || users.alive() == 0).await;
        let mut next = Connection::http1(address).await;
        assert_eq!(next.fetch(get_with("/bare", &[])).await, "nobody");
    }
}

#[tokio::test]
async fn plain_hyper_serves_stacked_layers() {
    let service = ServiceBuilder::new()
        .layer(ContextLayer::request_id())
        .layer(user_layer())
        .service_fn(async |_| Ok::<_, Infallible>(Response::new(current_user())));
    let (listener, address) = listen().await;
    tokio::spawn(async move {
        let stream = TokioIo::new(listener.accept().await.unwrap().0);
        let server = hyper::server::conn::http1::Builder::new();
        server.serve_connection(stream, TowerToHyperService::new(service)).await
    });

    let response = Connection::http1(address).await.send(get_as("ada", "/")).await.unwrap();
    assert_eq!(response.headers()["x-request-id"], "id-ada");
    // hyper takes this from the size hint.
    assert_eq!(response.headers()["content-length"], "3");
    assert_eq!(text(response).await, "ada");
}
