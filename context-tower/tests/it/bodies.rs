//! Bodies, which hyper polls after every layer has returned.

use std::convert::Infallible;

use axum::Router;
use axum::body::Body;
use axum::response::sse::{Event, Sse};
use axum::routing::get;
use futures_util::{Stream, StreamExt, stream};
use http_body::Body as _;
use http_body_util::BodyExt;
use tokio::sync::mpsc::unbounded_channel;
use tower::ServiceExt;

use crate::support::*;

pub fn user_three_times() -> impl Stream<Item = Result<String, Infallible>> {
    stream::iter(0..3).then(async |_| {
        tokio::task::yield_now().await;
        Ok(format!("{};", current_user()))
    })
}

#[tokio::test]
async fn streams_and_server_sent_events_keep_the_context() {
    let events = || user_three_times().map(|user| user.map(|user| Event::default().data(user)));
    let app = Router::new()
        .route("/stream", get(async || Body::from_stream(user_three_times())))
        .route("/events", get(async move || Sse::new(events())))
        .layer(user_layer());

    for mut connection in Connection::both(serve(app).await).await {
        assert_eq!(connection.fetch(get_as("ada", "/stream")).await, "ada;ada;ada;");
        assert_eq!(connection.fetch(get_as("bob", "/events")).await, "data: bob;\n\n".repeat(3));
    }
}

#[tokio::test]
async fn plain_bodies_keep_their_size() {
    let app = Router::new().route("/five", get("hello")).route("/none", get(()));
    let app = app.layer(user_layer());

    let five = app.clone().oneshot(get_as("ada", "/five")).await.unwrap().into_body();
    assert_eq!((five.size_hint().exact(), five.is_end_stream()), (Some(5), false));
    let none = app.oneshot(get_as("ada", "/none")).await.unwrap().into_body();
    assert_eq!((none.size_hint().exact(), none.is_end_stream()), (Some(0), true));
}

#[tokio::test]
async fn a_stream_that_the_client_abandons_drops_under_its_context_and_frees_it() {
    let (users, (report, mut drops)) = (Users::default(), unbounded_channel());
    let endless = async move || {
        let guard = ReportsDrop(report.clone());
        Body::from_stream(user_three_times().chain(stream::pending()).inspect(move |_| {
            let _held = &guard;
        }))
    };
    let address = serve(Router::new().route("/", get(endless)).layer(users.layer())).await;

    for mut connection in Connection::both(address).await {
        let mut body = connection.send(get_as("ada", "/")).await.unwrap().into_body();
        body.frame().await.unwrap().unwrap();
        assert_eq!(users.alive(), 1);
        drop((body, connection));
        assert_eq!(drops.recv().await.unwrap(), "ada");
        eventually("the context is freed", || users.alive() == 0).await;
    }
}
