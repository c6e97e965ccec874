//! The layer, and the way to make one.

use std::any::type_name;

use context_runtime::__private::Owner;
use context_runtime::{Owned, Snapshot};
use http::{request, response};
use tower_layer::Layer;

use super::finish::{Finish, SendFinisher};
use super::service::OwnService;
use crate::builder::SendBuilder;
use crate::grpc::Grpc;
use crate::rejection::{Plain, Refuse};
use crate::{ContextLayer, ContextService, Rejection};

/// Installs an [`Owned<T>`] for each request, and hands the `T` to a last step before the response
/// is sent. It is made for a transaction.
///
/// If the inner service fails or panics, or the client goes away, the `T` is dropped at once with no
/// last step. Either way it is gone before the body streams.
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

impl OwnLayer {
    /// `begin` makes the value, as the builder of [`ContextLayer::try_new`] does.
    ///
    /// `finish` gets it back once no guard is out, with the head of the response, which it may
    /// change. Its `Err` replaces the response. It runs under the request's context, and not at all
    /// if the value has been taken. Like any other part of a request, it is dropped half-way if the
    /// client goes away, so spawn what must run to its end.
    pub fn new<B, F, T, R, E>(begin: B, finish: F) -> Self
    where
        B: AsyncFnOnce(&mut request::Parts) -> Result<T, R> + Clone + Send + Sync + 'static,
        B: for<'a> SendBuilder<'a, Result<T, R>>,
        F: AsyncFnOnce(T, &mut response::Parts) -> Result<(), E> + Clone + Send + Sync + 'static,
        F: for<'a> SendFinisher<'a, T, Result<(), E>>,
        T: Send + 'static,
        R: Into<Rejection>,
        E: Into<Rejection>,
    {
        mark!(makes_layer::<Owned<T>>);
        Self::refusing::<Plain, _, _, _, _, _>(begin, finish)
    }

    pub(crate) fn refusing<K, B, F, T, R, E>(begin: B, finish: F) -> Self
    where
        K: Refuse<R> + Refuse<E>,
        B: for<'a> SendBuilder<'a, Result<T, R>> + Clone + Send + Sync + 'static,
        F: for<'a> SendFinisher<'a, T, Result<(), E>> + Clone + Send + Sync + 'static,
        T: Send + 'static,
    {
        let add = move |request: &mut request::Parts, context: &Snapshot, value: T| {
            let owner = Owner::new(value);
            let context = context.with(owner.handle().clone());
            #[cfg(context_check)]
            let handle = owner.handle().clone();
            let finish = Finish::new::<K, _, _, E>(finish, owner, Grpc::of(&request.headers));
            #[cfg(context_check)]
            if std::hint::black_box(false) {
                finish.show_to_check(handle);
                return context;
            }
            finish.put_in(&mut request.extensions);
            context
        };
        Self(ContextLayer::from_async::<K, _, _, R>(type_name::<Owned<T>>(), begin, add))
    }
}

impl<S> Layer<S> for OwnLayer {
    type Service = ContextService<OwnService<S>>;

    fn layer(&self, inner: S) -> Self::Service {
        self.0.layer(OwnService { inner })
    }
}
