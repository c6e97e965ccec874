//! Layers around a service that can't be cloned, or that nobody clones.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use axum::body::Body;
use context_tower::ContextLayer;
use futures_util::future::join_all;
use http::{Request, Response};
use tokio::time::Instant;
use tower::{BoxError, Service, ServiceBuilder, ServiceExt};

use crate::support::*;

async fn name(_: Request<Body>) -> Result<Response<String>, BoxError> {
    Ok(Response::new(current_user()))
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_holds_beneath_either_kind_of_builder() {
    let limit = || ServiceBuilder::new().rate_limit(2, Duration::from_secs(1));
    let beneath_async = ServiceBuilder::new().buffer(16).layer(user_layer());
    let beneath_async =
        beneath_async.service(limit().service_fn(name)).map_response(|it| it.map(Body::new));
    let beneath_sync =
        ServiceBuilder::new().layer(user_layer()).buffer(16).layer(ContextLayer::restore());
    let beneath_sync =
        beneath_sync.service(limit().service_fn(name)).map_response(|it| it.map(Body::new));

    for service in [beneath_async.boxed_clone(), beneath_sync.boxed_clone()] {
        let start = Instant::now();
        let users = Vec::from_iter((0..9).map(|number| format!("user-{number}")));
        // Each on a task of its own, so that each has to be woken.
        let tasks =
            users.iter().map(|user| tokio::spawn(service.clone().oneshot(get_as(user, "/"))));
        for (user, response) in users.iter().zip(join_all(tasks).await) {
            assert_eq!(text(response.unwrap().unwrap()).await, *user);
        }
        assert_eq!(start.elapsed().as_secs(), 4);
    }
}

#[tokio::test(start_paused = true)]
async fn calls_that_are_polled_later_or_never_keep_to_a_concurrency_limit() {
    let running = Arc::new(AtomicUsize::new(0));
    let mut service =
        ServiceBuilder::new().layer(user_layer()).concurrency_limit(1).service_fn(|request| {
            let running = running.clone();
            async move {
                assert_eq!(running.fetch_add(1, SeqCst), 0);
                tokio::time::sleep(Duration::from_secs(1)).await;
                running.fetch_sub(1, SeqCst);
                name(request).await
            }
        });
    let mut calls = Vec::new();
    for user in ["ada", "bo", "never"] {
        calls.push(service.ready().await.unwrap().call(get_as(user, "/")));
    }
    let _never_polled = calls.pop();
    let texts = join_all(calls.into_iter().map(async |call| text(call.await.unwrap()).await));
    let (texts, from_clone) = tokio::join!(texts, service.clone().oneshot(get_as("cy", "/")));
    assert_eq!(texts, ["ada", "bo"]);
    assert_eq!(text(from_clone.unwrap()).await, "cy");
}
