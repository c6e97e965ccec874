//! `OwnLayer`: who ends the value, and when.

use std::future::pending;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::response::Redirect;
use axum::routing::get;
use context_runtime::{Owned, Snapshot, try_get};
use context_tower::{Ctx, OwnLayer};
use futures_util::{FutureExt, stream};
use http::{HeaderValue, Request, Response, StatusCode};
use tower::{Layer, Service, ServiceExt, service_fn};

use crate::support::*;

/// How each transaction ended, and the contexts that outlive their requests.
#[derive(Clone, Default)]
struct Journal(Arc<Mutex<(Vec<String>, Vec<Snapshot>)>>);

struct Tx {
    journal: Journal,
    ending: String,
}

impl Drop for Tx {
    fn drop(&mut self) {
        self.journal.0.lock().unwrap().0.push(self.ending.clone());
    }
}

impl Journal {
    fn endings(&self) -> Vec<String> {
        self.0.lock().unwrap().0.clone()
    }

    fn keep_the_context(&self) {
        self.0.lock().unwrap().1.push(Snapshot::current());
    }

    fn is_holding(&self) -> bool {
        !self.0.lock().unwrap().1.is_empty()
    }

    fn layer(&self) -> OwnLayer {
        let journal = self.clone();
        OwnLayer::new(
            async move |request| match request.uri.path() {
                "/busy" => Err(StatusCode::SERVICE_UNAVAILABLE),
                _ => Ok(Tx { journal, ending: "dropped".into() }),
            },
            async |mut tx, response| {
                tokio::task::yield_now().await;
                tx.ending = format!("{} for {}", response.status.as_u16(), current_user());
                response.headers.insert("finished", HeaderValue::from_static("yes"));
                match response.status {
                    StatusCode::ACCEPTED => Err((StatusCode::CONFLICT, "try again")),
                    _ => Ok(()),
                }
            },
        )
    }

    async fn serve(&self, routes: Router) -> std::net::SocketAddr {
        serve(routes.layer(self.layer()).layer(user_layer())).await
    }
}

#[tokio::test]
async fn the_last_step_sees_changes_or_replaces_the_response() {
    let journal = Journal::default();
    let routes = Router::new()
        .route("/ok", get("fine"))
        .route("/conflict", get((StatusCode::ACCEPTED, "never sent")))
        .route("/busy", get("never called"));
    for mut connection in Connection::both(journal.serve(routes).await).await {
        let ok = connection.send(get_as("ada", "/ok")).await.unwrap();
        assert_eq!(ok.headers()["finished"], "yes");
        assert_eq!(text(ok).await, "fine");

        let conflict = connection.send(get_as("bo", "/conflict")).await.unwrap();
        assert_eq!((conflict.status().as_u16(), &*text(conflict).await), (409, "try again"));
        assert_eq!(connection.send(get_as("cy", "/busy")).await.unwrap().status(), 503);
    }
    assert_eq!(journal.endings(), ["200 for ada", "202 for bo"].repeat(2));
}

#[tokio::test]
async fn a_disconnect_drops_the_value_while_others_hold_the_context() {
    for is_http2 in [false, true] {
        let journal = Journal::default();
        let kept = journal.clone();
        let hang = async move || {
            kept.keep_the_context();
            pending::<()>().await
        };
        let address = journal
            .serve(Router::new().route(
                "/",
                get(move || {
                    let hang = hang.clone();
                    async move { hang().await }
                }),
            ))
            .await;
        let mut connection = if is_http2 {
            Connection::http2(address).await
        } else {
            Connection::http1(address).await
        };
        tokio::select! {
            _ = connection.send(get_as("ada", "/")) => panic!("it should hang"),
            () = eventually("the handler runs", || journal.is_holding()) => {}
        }
        drop(connection);
        eventually("the value is dropped", || journal.endings() == ["dropped"]).await;
    }
}

#[tokio::test]
async fn an_error_or_a_panic_drops_the_value_though_the_future_is_kept() {
    let journal = Journal::default();
    let mut service = journal.layer().layer(service_fn(async |panics: Request<bool>| {
        if *panics.body() {
            std::panic::resume_unwind(Box::new(()));
        }
        Err::<Response<String>, _>("failed")
    }));
    let mut failing = pin!(service.call(Request::new(false)));
    assert!(failing.as_mut().await.is_err());
    let mut panicking =
        pin!(std::panic::AssertUnwindSafe(service.call(Request::new(true))).catch_unwind());
    assert!(panicking.as_mut().await.is_err());
    assert_eq!(journal.endings(), ["dropped", "dropped"]);
}

#[tokio::test]
async fn a_value_that_the_handler_took_has_no_last_step() {
    let journal = Journal::default();
    let take = async |tx: Ctx<Owned<Tx>>| tx.take().await.unwrap().ending = "taken".into();
    let address = journal.serve(Router::new().route("/", get(take))).await;
    let response = Connection::http1(address).await.send(get_as("ada", "/")).await.unwrap();
    assert!(response.status() == 200 && !response.headers().contains_key("finished"));
    assert_eq!(journal.endings(), ["taken"]);
}

#[tokio::test]
async fn the_value_is_gone_before_the_body_streams() {
    let chunk = async || {
        let is_gone = try_get::<Owned<Tx>>().unwrap().lock().await.is_err();
        Ok::<_, std::io::Error>(format!("{} {is_gone}", current_user()))
    };
    let routes = Router::new().route(
        "/",
        get(move || async move { Body::from_stream(stream::once(async move { chunk().await })) }),
    );
    let address = Journal::default().serve(routes).await;
    assert_eq!(Connection::http1(address).await.fetch(get_as("ada", "/")).await, "ada true");
}

#[tokio::test]
async fn stacked_layers_each_finish_their_own_value_and_may_reject_as_axum_does() {
    let journal = Journal::default();
    let inner = OwnLayer::new(
        async |_| Ok::<_, ()>(std::cell::Cell::new("/next")),
        async |place, _| Err(Redirect::to(place.get())),
    );
    let app = Router::new().route("/", get(())).layer(inner).layer(journal.layer());
    let response = app.oneshot(get_with("/", &[])).await.unwrap();
    assert_eq!(response.headers()["location"], "/next");
    // A redirect is a success, and is shown to the last step as one.
    assert_eq!(
        (response.status().as_u16(), journal.endings()),
        (303, vec!["200 for nobody".into()])
    );
}
