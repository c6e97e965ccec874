//! What outer middleware sees of the values that entries installed.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Path, Request};
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use axum::routing::get;
use context_runtime::{Snapshot, context, entry_context, try_get};
use context_tower::{ContextLayer, RequestId, expose, response_context};
use http::StatusCode;
use tower::ServiceExt;

use crate::support::*;

struct Order(u32);

#[entry_context(init = Order(id))]
async fn handler(Path(id): Path<u32>) -> StatusCode {
    if id != 0 {
        expose(context!(Order));
    }
    tokio::task::yield_now().await;
    StatusCode::CONFLICT
}

async fn access_log(request: Request, next: Next) -> Response {
    let line = response_context(&next.run(request).await).run(|| {
        let (id, order) =
            (try_get::<RequestId>().unwrap(), try_get::<Order>().map(|order| order.0));
        format!("{} {} {order:?}", *id, current_user())
    });
    Response::new(line.into())
}

#[tokio::test]
async fn the_log_sees_its_own_requests_values_wherever_it_stands() {
    let routes = || Router::new().route("/{id}", get(handler));
    let (log, id) = (from_fn(access_log), ContextLayer::request_id);
    for app in [
        routes().layer(user_layer()).layer(id()).layer(log.clone()),
        routes().layer(user_layer()).layer(log.clone()).layer(id()),
        routes().layer(log.clone()).layer(id()).layer(user_layer()),
        routes().layer(log.clone()).layer(user_layer()).layer(id()).layer(ContextLayer::inherit()),
    ] {
        let connection = Connection::http2(serve(app).await).await;
        let requests = (0..50).map(async |n| {
            let line = connection.share().fetch(get_as(&format!("u{n}"), &format!("/{n}"))).await;
            assert_eq!(line, format!("id-u{n} u{n} {:?}", (n != 0).then_some(n)));
        });
        futures_util::future::join_all(requests).await;
    }
}

#[tokio::test]
async fn an_exposed_value_that_holds_its_context_is_freed_and_a_late_one_is_ignored() {
    struct Holder {
        _context: Snapshot,
    }
    fn expose_a_holder() {
        let holder = Snapshot::empty().with(Holder { _context: Snapshot::current() });
        expose(holder.get::<Holder>().unwrap());
    }

    let (users, kept) = (Users::default(), Arc::new(Mutex::new(Snapshot::empty())));
    let keep = kept.clone();
    let handler = move || {
        expose_a_holder();
        *keep.lock().unwrap() = Snapshot::current();
        async {}
    };
    let app = Router::new().route("/", get(handler)).layer(users.layer());
    let response = app.oneshot(get_as("ada", "/")).await.unwrap();
    assert!(response_context(&response).get::<Holder>().is_some());
    drop(response);

    std::mem::take(&mut *kept.lock().unwrap()).run(expose_a_holder);
    assert_eq!(users.alive(), 0);
}

#[tokio::test]
async fn a_cache_neither_names_nor_keeps_its_first_user() {
    for keeps_the_original in [false, true] {
        let (users, cached) = (Users::default(), Arc::new(Mutex::new(None::<Response<String>>)));
        let cache = from_fn(move |request: Request, next: Next| {
            let cached = cached.clone();
            async move {
                if let Some(hit) = cached.lock().unwrap().clone() {
                    return hit;
                }
                let original = next.run(request).await.map(|_| String::new());
                let mut copies = [original.clone(), original];
                copies.rotate_left(usize::from(keeps_the_original));
                let [kept, sent] = copies;
                *cached.lock().unwrap() = Some(kept);
                sent
            }
        });
        let outermost = Router::new().route("/", get(())).layer(users.layer()).layer(cache);
        let inside = outermost.clone().layer(ContextLayer::request_id());
        for (app, user, logged) in [(&inside, "ada", "ada"), (&inside, "bo", "nobody")] {
            let response = app.clone().oneshot(get_as(user, "/")).await.unwrap();
            assert_eq!(response_context(&response).run(current_user), logged);
        }
        let response = outermost.clone().oneshot(get_as("cy", "/")).await.unwrap();
        assert_eq!(response_context(&response).run(current_user), "nobody");
        assert_eq!(users.alive(), 0);
    }
}

#[tokio::test]
async fn a_response_that_is_cloned_outside_every_layer_lets_its_context_go() {
    let users = Users::default();
    let app = Router::new().route("/", get(())).layer(users.layer());
    let original = app.oneshot(get_as("ada", "/")).await.unwrap().map(|_| String::new());
    assert_eq!(response_context(&original).run(current_user), "ada");

    for copy in [original.clone(), original] {
        assert_eq!((&*response_context(&copy).run(current_user), users.alive()), ("nobody", 0));
    }
}
