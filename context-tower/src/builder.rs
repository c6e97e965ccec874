//! Async builders, with their types erased.

use std::pin::Pin;

use axum_core::response::IntoResponse;
use context_runtime::__private::LayerContext;
use context_runtime::Snapshot;
use http::request::Parts;

use crate::Rejection;
use crate::grpc::Grpc;

/// An async function of a request's head whose future is `Send`.
///
/// `AsyncFnOnce` can't ask for `Send` on stable Rust, and `FnOnce` can't name a future that borrows
/// the argument, except through a trait like this one.
pub trait SendBuilder<'a, Output>: FnOnce(&'a mut Parts) -> Self::Future {
    type Future: Future<Output = Output> + Send;
}

impl<'a, F, Fut> SendBuilder<'a, Fut::Output> for F
where
    F: FnOnce(&'a mut Parts) -> Fut,
    Fut: Future + Send,
{
    type Future = Fut;
}

pub(crate) type Building = Pin<Box<dyn Future<Output = Built> + Send>>;

pub(crate) type Built = Result<(Parts, LayerContext), Rejection>;

/// Runs `build`, and has `add` put its value into `context`.
pub(crate) fn start<F, T, R>(
    build: F,
    add: impl FnOnce(&mut Parts, Snapshot, T) -> LayerContext + Send + 'static,
    mut request: Parts,
    context: Snapshot,
) -> Building
where
    R: IntoResponse,
    F: for<'a> SendBuilder<'a, Result<T, R>> + Send + 'static,
    T: Send + 'static,
{
    Box::pin(async move {
        let built = build(&mut request).await.map_err(R::into_response);
        match built {
            Ok(value) => {
                let context = add(&mut request, context, value);
                Ok((request, context))
            }
            Err(refusal) => Err(Rejection::read(refusal, Grpc::of(&request.headers)).await),
        }
    })
}
