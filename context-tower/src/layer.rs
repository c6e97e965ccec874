//! The server layer, and the ways to make one.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;

use axum_core::response::IntoResponse;
use context_runtime::__private::{LayerContext, current_values};
use context_runtime::Snapshot;
use http::request::Parts;
use tower_layer::Layer;

use crate::ContextService;
use crate::builder::{self, Building, SendBuilder};
use crate::request::RequestState;

/// Installs a value for the inner service's `call`, its future and the response body.
///
/// Layers stack: each builder sees the values of the layers outside it. The context also travels
/// in the request's extensions, so a layer beneath `Buffer` still adds to the right one.
///
/// A request starts with no values, whatever is current where its first layer is called. So a router
/// that a handler calls in process never sees the caller's user. Use [`inherit`](Self::inherit) for
/// values that every request should have.
///
/// ```
/// use std::convert::Infallible;
///
/// use context_runtime::try_get;
/// use context_tower::ContextLayer;
/// use http::{Request, Response};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// struct Host(String);
/// struct Site(String);
///
/// # #[tokio::main] async fn main() {
/// let service = ServiceBuilder::new()
///     .layer(ContextLayer::new(|request| Host(request.uri.host().unwrap_or("").into())))
///     .layer(ContextLayer::new(|_| Site(try_get::<Host>().unwrap().0.to_uppercase())))
///     .service_fn(|_| async {
///         assert_eq!(try_get::<Site>().unwrap().0, "SHOP");
///         Ok::<_, Infallible>(Response::new(String::new()))
///     });
/// service.oneshot(Request::get("http://shop/").body(()).unwrap()).await.unwrap();
/// # }
/// ```
#[derive(Clone)]
#[must_use = "a layer does nothing until it wraps a service"]
pub struct ContextLayer {
    pub(crate) step: Step,
    /// For `Debug`.
    installs: &'static str,
}

/// What a layer does to the context that a request has so far.
#[derive(Clone)]
pub(crate) enum Step {
    Now(Arc<BuildNow>),
    Later(Arc<BuildLater>),
    Inherit(Snapshot),
    #[cfg(feature = "request-id")]
    RequestId,
}

type BuildNow = dyn Fn(&mut Parts, Snapshot) -> LayerContext + Send + Sync;
type BuildLater = dyn Fn(Parts, Snapshot) -> Building + Send + Sync;

impl ContextLayer {
    /// Installs what `build` makes from each request's head.
    ///
    /// It never refuses a request, and would install a `Result` as it is. To refuse, use
    /// [`try_new`](Self::try_new).
    ///
    /// ```
    /// # use axum::{Router, body::Body, routing::get};
    /// # use context_tower::{ContextLayer, Ctx};
    /// # use tower::ServiceExt;
    /// struct Path(String);
    ///
    /// # #[tokio::main] async fn main() {
    /// let app = Router::new()
    ///     .route("/", get(async |path: Ctx<Path>| assert_eq!(path.0.0, "/")))
    ///     .layer(ContextLayer::new(|request| Path(request.uri.path().into())));
    /// # assert_eq!(app.oneshot(http::Request::new(Body::empty())).await.unwrap().status(), 200);
    /// # }
    /// ```
    pub fn new<F, T>(build: F) -> Self
    where
        F: Fn(&mut Parts) -> T + Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        mark!(makes_layer::<T>);
        Self::from_fn(type_name::<T>(), move |request, context| {
            RequestState::add(context, build(request))
        })
    }

    /// Installs what the async `build` returns. On `Err` it answers with that, and does not call
    /// the inner service.
    ///
    /// `build` is an `async fn(&mut Parts)` or an async closure, whose future must be `Send`. It
    /// is cloned for each request, so share its state through an `Arc`.
    ///
    /// The error is anything that is axum's `IntoResponse`, under any server. Its body is read whole
    /// before it is sent. Over 2 MiB, the answer is 500 and the cause is logged. A gRPC client gets
    /// it as [a status](crate::Rejection).
    ///
    /// ```
    /// # use std::{collections::HashMap, sync::Arc};
    /// # use axum::{Router, body::Body, routing::get};
    /// # use context_tower::ContextLayer;
    /// # use http::StatusCode;
    /// # use tower::ServiceExt;
    /// struct UserId(u64);
    ///
    /// # #[tokio::main] async fn main() {
    /// let sessions = Arc::new(tokio::sync::RwLock::new(HashMap::from([(b"s3".to_vec(), 7)])));
    /// let sign_in = ContextLayer::try_new(async move |request| {
    ///     let session = request.headers.get("session").ok_or(StatusCode::UNAUTHORIZED)?;
    ///     let id = sessions.read().await.get(session.as_bytes()).copied();
    ///     id.map(UserId).ok_or(StatusCode::FORBIDDEN)
    /// });
    ///
    /// let app = Router::new().route("/", get(())).layer(sign_in);
    /// assert_eq!(app.oneshot(http::Request::new(Body::empty())).await.unwrap().status(), 401);
    /// # }
    /// ```
    pub fn try_new<F, T, R>(build: F) -> Self
    where
        F: AsyncFnOnce(&mut Parts) -> Result<T, R> + Clone + Send + Sync + 'static,
        F: for<'a> SendBuilder<'a, Result<T, R>>,
        T: Send + Sync + 'static,
        R: IntoResponse,
    {
        mark!(makes_layer::<T>);
        Self::from_async(type_name::<T>(), build, add)
    }

    /// Like [`try_new`](Self::try_new), but on `Ok(None)` the request goes on without a `T`, even
    /// if an outer layer installed one.
    ///
    /// ```
    /// # use axum::{Router, body::Body, routing::get};
    /// # use context_tower::{ContextLayer, Ctx};
    /// # use http::{StatusCode, request::Parts};
    /// # use tower::ServiceExt;
    /// struct Admin;
    ///
    /// async fn admin_or_guest(request: &mut Parts) -> Result<Option<Admin>, StatusCode> {
    ///     match request.headers.get("authorization") {
    ///         None => Ok(None),
    ///         Some(token) if token == "Bearer demo" => Ok(Some(Admin)),
    ///         Some(_) => Err(StatusCode::UNAUTHORIZED),
    ///     }
    /// }
    ///
    /// # #[tokio::main] async fn main() {
    /// let app = Router::new()
    ///     .route("/", get(async |admin: Option<Ctx<Admin>>| assert!(admin.is_none())))
    ///     .layer(ContextLayer::try_optional(admin_or_guest));
    /// assert_eq!(app.oneshot(http::Request::new(Body::empty())).await.unwrap().status(), 200);
    /// # }
    /// ```
    pub fn try_optional<F, T, R>(build: F) -> Self
    where
        F: AsyncFnOnce(&mut Parts) -> Result<Option<T>, R> + Clone + Send + Sync + 'static,
        F: for<'a> SendBuilder<'a, Result<Option<T>, R>>,
        T: Send + Sync + 'static,
        R: IntoResponse,
    {
        mark!(makes_optional_layer::<T>);
        Self::from_async(type_name::<T>(), build, add_or_remove)
    }

    /// Starts every request from the context that is current here, such as configuration installed
    /// in `main`. A server's own tasks would not otherwise have it.
    ///
    /// Beneath other layers, it adds only the types that they have not installed.
    ///
    /// ```
    /// # use axum::{Router, body::Body, routing::get};
    /// # use context_runtime::sync_scope;
    /// # use context_tower::{ContextLayer, Ctx};
    /// # use tower::ServiceExt;
    /// struct Config { page_size: usize }
    ///
    /// # #[tokio::main] async fn main() {
    /// let app = Router::new()
    ///     .route("/", get(async |config: Ctx<Config>| assert_eq!(config.page_size, 20)))
    ///     .layer(sync_scope(Config { page_size: 20 }, ContextLayer::inherit));
    /// # assert_eq!(app.oneshot(http::Request::new(Body::empty())).await.unwrap().status(), 200);
    /// # }
    /// ```
    pub fn inherit() -> Self {
        mark!(makes_inheriting_layer);
        Self::from_step("the inherited context", Step::Inherit(current_values()))
    }

    /// Adds nothing, and reinstalls the context that the request carries. Put it beneath `Buffer`
    /// and other layers that call their inner service from another task.
    ///
    /// ```
    /// # use context_runtime::try_get;
    /// # use context_tower::ContextLayer;
    /// # use http::{Request, Response};
    /// # use tower::{BoxError, ServiceBuilder, ServiceExt};
    /// # #[tokio::main] async fn main() {
    /// let service = ServiceBuilder::new()
    ///     .layer(ContextLayer::new(|_| 'a'))
    ///     .buffer(8)
    ///     .layer(ContextLayer::restore())
    ///     .service_fn(|_| {
    ///         // This runs on the buffer's task.
    ///         assert_eq!(*try_get::<char>().unwrap(), 'a');
    ///         async { Ok::<_, BoxError>(Response::new(String::new())) }
    ///     });
    /// service.oneshot(Request::new(())).await.unwrap();
    /// # }
    /// ```
    pub fn restore() -> Self {
        mark!(makes_restoring_layer);
        Self::from_fn("the carried context", |_, context| LayerContext::new(context))
    }

    pub(crate) fn from_step(installs: &'static str, step: Step) -> Self {
        Self { step, installs }
    }

    pub(crate) fn from_fn(
        installs: &'static str,
        build: impl Fn(&mut Parts, Snapshot) -> LayerContext + Send + Sync + 'static,
    ) -> Self {
        Self::from_step(installs, Step::Now(Arc::new(build)))
    }

    pub(crate) fn from_async<F, T, R>(
        installs: &'static str,
        build: F,
        add: impl FnOnce(&mut Parts, Snapshot, T) -> LayerContext + Clone + Send + Sync + 'static,
    ) -> Self
    where
        R: IntoResponse,
        F: for<'a> SendBuilder<'a, Result<T, R>> + Clone + Send + Sync + 'static,
        T: Send + 'static,
    {
        let start =
            move |request, context| builder::start(build.clone(), add.clone(), request, context);
        Self::from_step(installs, Step::Later(Arc::new(start)))
    }
}

pub(crate) fn add<T: Send + Sync + 'static>(
    _: &mut Parts,
    context: Snapshot,
    value: T,
) -> LayerContext {
    RequestState::add(context, value)
}

pub(crate) fn add_or_remove<T: Send + Sync + 'static>(
    _: &mut Parts,
    context: Snapshot,
    value: Option<T>,
) -> LayerContext {
    match value {
        Some(value) => RequestState::add(context, value),
        None => LayerContext::new(context.without::<T>()),
    }
}

impl<S> Layer<S> for ContextLayer {
    type Service = ContextService<S>;

    fn layer(&self, inner: S) -> Self::Service {
        ContextService::new(self.clone(), inner)
    }
}

impl fmt::Debug for ContextLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContextLayer").field("installs", &self.installs).finish()
    }
}
