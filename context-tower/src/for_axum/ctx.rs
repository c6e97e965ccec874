//! The axum extractor.

use std::any::type_name;
use std::convert::Infallible;
use std::error::Error;
use std::fmt;
use std::ops::Deref;

use axum_core::extract::{FromRequestParts, OptionalFromRequestParts};
use axum_core::response::{IntoResponse, Response};
use context_runtime::__private::{NotARef, ThisIsARefSoUseSnapshotWithShared};
use context_runtime::{Ref, try_get};
use http::StatusCode;
use http::request::Parts;

use crate::request::SoFar;

/// Extracts a context value in an axum handler.
///
/// An entry function can use it as its `init`, so that everything below the handler is checked at
/// compile time. Import it under this name, which is how the attribute knows it.
///
/// If the value is missing, the answer is 500 and the cause is logged. `Option<Ctx<T>>` never fails.
///
/// ```
/// use axum::{Router, body::Body, routing::get};
/// use context_runtime::{context, entry_context};
/// use context_tower::{ContextLayer, Ctx};
/// use tower::ServiceExt;
///
/// struct Tenant(&'static str);
///
/// #[entry_context(init = tenant)]
/// async fn handler(tenant: Ctx<Tenant>) -> &'static str {
///     context!(Tenant).0
/// }
///
/// # #[tokio::main] async fn main() {
/// let request = || http::Request::new(Body::empty());
/// let bare = Router::new().route("/", get(handler));
/// let layered = bare.clone().layer(ContextLayer::new(|_| Tenant("acme")));
/// assert_eq!(bare.oneshot(request()).await.unwrap().status(), 500);
/// assert_eq!(layered.oneshot(request()).await.unwrap().status(), 200);
/// # }
/// ```
#[derive(Debug)]
pub struct Ctx<T>(pub Ref<T>);

impl<T: Send + Sync + 'static> Ctx<T> {
    fn find(request: &Parts) -> Option<Self> {
        match SoFar::of(&request.extensions) {
            SoFar::Carried(context) => context.snapshot().run(try_get).map(Self),
            // Middleware such as a retry policy may have rebuilt the request without its extensions.
            SoFar::Current | SoFar::Nothing => try_get().map(Self),
        }
    }
}

impl<T: Send + Sync + 'static, S: Sync> FromRequestParts<S> for Ctx<T> {
    type Rejection = MissingContext;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, MissingContext> {
        mark!(reads::<T>);
        Self::find(request).ok_or(MissingContext { type_name: type_name::<T>() })
    }
}

impl<T: Send + Sync + 'static, S: Sync> OptionalFromRequestParts<S> for Ctx<T> {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Option<Self>, Infallible> {
        Ok(Self::find(request))
    }
}

/// So that `scope(ctx, ..)` is refused, as it is for a `Ref`: it would not install the `T`.
impl<T> NotARef<ThisIsARefSoUseSnapshotWithShared> for Ctx<T> {}

impl<T> Clone for Ctx<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Ctx<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> From<Ctx<T>> for Ref<T> {
    fn from(extracted: Ctx<T>) -> Self {
        extracted.0
    }
}

/// Why [`Ctx`] failed. As a response it logs the cause, and tells the client only "500".
///
/// ```
/// use axum::extract::FromRequestParts;
/// use context_tower::{Ctx, MissingContext};
///
/// # #[tokio::main] async fn main() {
/// let (mut request, ()) = http::Request::new(()).into_parts();
/// let missing: MissingContext = Ctx::<u8>::from_request_parts(&mut request, &()).await.unwrap_err();
/// assert!(missing.to_string().starts_with("missing context `u8`"));
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct MissingContext {
    type_name: &'static str,
}

impl fmt::Display for MissingContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "missing context `{}` in a handler: add a layer that installs it. \
             `Router::layer` covers only the routes added before it.",
            self.type_name
        )
    }
}

impl Error for MissingContext {}

impl IntoResponse for MissingContext {
    fn into_response(self) -> Response {
        tracing::error!("{self}");
        StatusCode::INTERNAL_SERVER_ERROR.into_response()
    }
}
