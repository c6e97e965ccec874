//! The apps' layers and log lines, run on their own so that each can be counted.

use std::convert::Infallible;
use std::future::{Ready, ready};

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use tower::util::ServiceFn;
use tower::{Layer, Service, service_fn};
use tracing::info;
use tracing::subscriber::with_default;

use super::{ours, usual};
use crate::drive::{complete, repeat};

type Answer = Ready<Result<Response, Infallible>>;

/// Sends requests through `layers`, to a service that calls `work` with each.
fn through<L, F>(times: u64, layers: L, work: F)
where
    L: Layer<ServiceFn<Box<dyn Fn(Request) -> Answer>>, Service: Service<Request>>,
    F: Fn(&Request) + 'static,
{
    let mut service = layers.layer(service_fn(Box::new(move |request| {
        work(&request);
        ready(Ok(Response::new(Body::empty())))
    })));
    repeat(times, || {
        let request = Request::get("/").header("x-tenant", "acme").header("x-user", "7");
        let response = service.call(request.body(Body::empty()).unwrap());
        complete(async { if response.await.is_ok() { 7 } else { 0 } })
    });
}

pub fn bare(times: u64) {
    through(times, (), |_| {});
}

/// The first `LAYERS` of an app's three.
macro_rules! layers {
    ($name:ident, $app:ident) => {
        pub fn $name<const LAYERS: usize>(times: u64) {
            match LAYERS {
                1 => through(times, $app::request_id(), |_| {}),
                2 => through(times, ($app::request_id(), $app::tenant()), |_| {}),
                _ => through(times, ($app::request_id(), $app::tenant(), $app::user()), |_| {}),
            }
        }
    };
}
layers!(our_layers, ours);
layers!(usual_layers, usual);

fn log(times: u64) {
    repeat(times, || info!(rows = 1, "loaded"));
}

pub fn our_line(times: u64) {
    let layers = (ours::request_id(), ours::tenant(), ours::user());
    with_default(ours::subscriber(), || through(1, layers, move |_| log(times)));
}

pub fn usual_line(times: u64) {
    let layers = (usual::request_id(), usual::tenant(), usual::user());
    let work = move |request: &Request| usual::span(request).in_scope(|| log(times));
    with_default(usual::subscriber(), || through(1, layers, work));
}
