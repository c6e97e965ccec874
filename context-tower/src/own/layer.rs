//! The layer whose value is made before the handler runs, and finished whatever the answer.

use std::any::type_name;

use axum_core::response::IntoResponse;
use context_runtime::__private::{Committer, Settled};
use context_runtime::{Gone, Owned, Snapshot};
use http::{StatusCode, request, response};
use tower_layer::Layer;

use super::ending::{Ending, commit_for_request, could_not_commit, has_failed, to_the_end};
use super::service::OwnService;
use crate::builder::SendBuilder;
use crate::grpc::Grpc;
use crate::{ContextLayer, ContextService, Rejection};

/// Installs an [`Owned<T>`] that is made from each request's head, and hands the `T` to a last step
/// that may change the response.
///
/// For a database transaction use [`Transactions`](crate::Transactions), which begins one only for
/// a request that uses it. This layer makes its value for every request, and otherwise keeps the
/// same rules.
///
/// ```
/// use axum::{Router, body::Body, routing::post};
/// use context_runtime::Owned;
/// use context_tower::{Ctx, OwnLayer};
/// use http::{StatusCode, request, response};
/// use tower::ServiceExt;
///
/// struct Transaction(Vec<&'static str>);
///
/// async fn begin(_: &mut request::Parts) -> Result<Transaction, StatusCode> {
///     Ok(Transaction(Vec::new()))
/// }
///
/// async fn commit(tx: Transaction, response: &mut response::Parts) -> Result<(), StatusCode> {
///     if response.status.is_success() && tx.0.contains(&"duplicate") {
///         return Err(StatusCode::CONFLICT);
///     }
///     Ok(())
/// }
///
/// async fn handler(tx: Ctx<Owned<Transaction>>) {
///     tx.lock().await.unwrap().0.push("duplicate");
/// }
///
/// # #[tokio::main] async fn main() {
/// let app = Router::new().route("/", post(handler)).layer(OwnLayer::new(begin, commit));
/// let request = http::Request::post("/").body(Body::empty()).unwrap();
/// assert_eq!(app.oneshot(request).await.unwrap().status(), 409);
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use = "a layer does nothing until it wraps a service"]
pub struct OwnLayer(ContextLayer);

/// An async function of a value and a response's head whose future is `Send`.
pub trait SendFinisher<'a, T, Output>: FnOnce(T, &'a mut response::Parts) -> Self::Future {
    type Future: Future<Output = Output> + Send;
}

impl<'a, F, T, Fut> SendFinisher<'a, T, Fut::Output> for F
where
    F: FnOnce(T, &'a mut response::Parts) -> Fut,
    Fut: Future + Send,
{
    type Future = Fut;
}

impl OwnLayer {
    /// `begin` makes the value, as the builder of [`ContextLayer::try_new`] does.
    ///
    /// `finish` gets it back with the head of the response, which it may change. Its `Err` replaces
    /// the response. It runs to its end on a task of its own, under the request's context.
    ///
    /// To `finish`, `status.is_success()` says whether to commit. So it is shown 200 for a redirect
    /// or an upgrade, and 500 for a failed gRPC call. The status that the client will get is in the
    /// head's extensions, as a `StatusCode`. For a gRPC call whose status follows its messages,
    /// `finish` runs after them, and the headers that it is shown are the trailers.
    ///
    /// The value is just dropped if the inner service fails or panics, if the client leaves first,
    /// or if a task is still using it.
    pub fn new<B, F, T, R, E>(begin: B, finish: F) -> Self
    where
        B: AsyncFnOnce(&mut request::Parts) -> Result<T, R> + Clone + Send + Sync + 'static,
        B: for<'a> SendBuilder<'a, Result<T, R>>,
        F: AsyncFnOnce(T, &mut response::Parts) -> Result<(), E> + Clone + Send + Sync + 'static,
        F: for<'a> SendFinisher<'a, T, Result<(), E>>,
        T: Send + 'static,
        R: IntoResponse,
        E: IntoResponse,
    {
        mark!(makes_layer::<Owned<T>>);
        let add = move |request: &mut request::Parts, outer: Snapshot, value: T| {
            Ending::install(request, outer, Committer::of(value), move |settled, head, grpc| {
                conclude(finish, settled, head, grpc)
            })
        };
        Self(ContextLayer::from_async(type_name::<Owned<T>>(), begin, add))
    }
}

async fn conclude<F, T, E>(
    finish: F,
    settled: Result<Settled<T>, Gone>,
    mut head: response::Parts,
    grpc: Option<Grpc>,
) -> Result<response::Parts, Rejection>
where
    F: for<'a> SendFinisher<'a, T, Result<(), E>> + Send + 'static,
    T: Send + 'static,
    E: IntoResponse,
{
    let is_failure = has_failed(&head);
    let Settled { value, steps } = match settled {
        Ok(settled) => settled,
        Err(_) if is_failure => return Ok(head),
        Err(gone) => return Err(Rejection::read(could_not_commit(&gone), grpc).await),
    };
    let for_errors = grpc.clone();
    let finishing = async move {
        let Some(value) = value else { return Ok(head) };
        let (real, shown) = (head.status, status_to_show(head.status, is_failure));
        head.status = shown;
        head.extensions.insert(real);
        if let Err(error) = finish(value, &mut head).await.map_err(E::into_response) {
            return Err(Rejection::read(error, for_errors).await);
        }
        head.extensions.remove::<StatusCode>();
        if head.status == shown {
            head.status = real;
        }
        Ok(head)
    };
    match is_failure {
        true => to_the_end(finishing, Vec::new()).await,
        false => commit_for_request(finishing, steps, grpc).await,
    }
}

fn status_to_show(real: StatusCode, is_failure: bool) -> StatusCode {
    match is_failure {
        true if real.as_u16() < 400 => StatusCode::INTERNAL_SERVER_ERROR,
        false if !real.is_success() => StatusCode::OK,
        _ => real,
    }
}

impl<S> Layer<S> for OwnLayer {
    type Service = ContextService<OwnService<S>>;

    fn layer(&self, inner: S) -> Self::Service {
        self.0.layer(OwnService { inner })
    }
}
