//! Layers from extractors.

use std::any::type_name;
use std::sync::Arc;

use axum_core::extract::{FromRequestParts, OptionalFromRequestParts};
use http::request::Parts;

use crate::ContextLayer;
use crate::layer::{add, add_or_remove};

impl ContextLayer {
    /// Installs what the axum extractor `T` gives with `state`, or answers with its rejection.
    ///
    /// It runs once for each request. Handlers then take a [`Ctx<T>`](crate::Ctx).
    ///
    /// ```
    /// use axum::{Router, body::Body, extract::FromRequestParts, routing::get};
    /// use context_tower::{ContextLayer, Ctx};
    /// use http::{StatusCode, request::Parts};
    /// use tower::ServiceExt;
    ///
    /// struct Sessions { token: &'static str }
    /// struct User;
    ///
    /// impl FromRequestParts<Sessions> for User {
    ///     type Rejection = StatusCode;
    ///
    ///     async fn from_request_parts(request: &mut Parts, sessions: &Sessions) -> Result<Self, StatusCode> {
    ///         let is_known = request.headers.get("session").is_some_and(|token| token == sessions.token);
    ///         is_known.then_some(User).ok_or(StatusCode::UNAUTHORIZED)
    ///     }
    /// }
    ///
    /// # #[tokio::main] async fn main() {
    /// let app = Router::new()
    ///     .route("/", get(async |_: Ctx<User>| ()))
    ///     .layer(ContextLayer::extract::<User, _>(Sessions { token: "s3" }));
    /// assert_eq!(app.oneshot(http::Request::new(Body::empty())).await.unwrap().status(), 401);
    /// # }
    /// ```
    pub fn extract<T, S>(state: S) -> Self
    where
        T: FromRequestParts<S> + Send + Sync + 'static,
        S: Send + Sync + 'static,
    {
        mark!(makes_layer::<T>);
        let state = Arc::new(state);
        let build = async move |request: &mut Parts| {
            let state = state;
            T::from_request_parts(request, &state).await
        };
        Self::from_async(type_name::<T>(), build, add)
    }

    /// Like [`extract`](Self::extract), but for `Option<T>`. On `None` the request goes on without
    /// a `T`.
    ///
    /// ```
    /// use axum::{Extension, Router, body::Body, routing::get};
    /// use context_tower::{ContextLayer, Ctx};
    /// use tower::ServiceExt;
    ///
    /// # #[tokio::main] async fn main() {
    /// let app = Router::new()
    ///     .route("/", get(async |id: Option<Ctx<Extension<u64>>>| assert!(id.is_none())))
    ///     .layer(ContextLayer::extract_optional::<Extension<u64>, _>(()));
    /// assert_eq!(app.oneshot(http::Request::new(Body::empty())).await.unwrap().status(), 200);
    /// # }
    /// ```
    pub fn extract_optional<T, S>(state: S) -> Self
    where
        T: OptionalFromRequestParts<S> + Send + Sync + 'static,
        S: Send + Sync + 'static,
    {
        mark!(makes_optional_layer::<T>);
        let state = Arc::new(state);
        let build = async move |request: &mut Parts| {
            let state = state;
            T::from_request_parts(request, &state).await
        };
        Self::from_async(type_name::<T>(), build, add_or_remove)
    }
}
