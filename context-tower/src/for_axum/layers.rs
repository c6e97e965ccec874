//! Layers from extractors, and from builders that reject as a handler would.

use std::any::type_name;
use std::sync::Arc;

use axum_core::extract::{FromRequestParts, OptionalFromRequestParts};
use axum_core::response::IntoResponse;
use http::request::Parts;
use http::{Response, StatusCode, response};
use http_body_util::{BodyExt, Limited};

use crate::builder::SendBuilder;
use crate::layer::{add, add_or_remove};
use crate::own::SendFinisher;
use crate::rejection::{Refusal, Refuse};
use crate::{ContextLayer, OwnLayer};

const MAX_REJECTION_BYTES: usize = 2 << 20;

/// For errors that are `IntoResponse`.
struct Axum;

impl<R: IntoResponse> Refuse<R> for Axum {
    fn refuse(error: R) -> Refusal {
        let (head, body) = error.into_response().into_parts();
        Refusal::Reading(Box::pin(async move {
            match Limited::new(body, MAX_REJECTION_BYTES).collect().await {
                Ok(body) => Response::from_parts(head, body.to_bytes()).into(),
                Err(error) => {
                    tracing::error!(%error, "can't read the body of a rejection, of at most 2 MiB");
                    StatusCode::INTERNAL_SERVER_ERROR.into()
                }
            }
        }))
    }
}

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
        Self::from_async::<Axum, _, _, _>(type_name::<T>(), build, add)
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
        Self::from_async::<Axum, _, _, _>(type_name::<T>(), build, add_or_remove)
    }

    /// Like [`try_new`](Self::try_new), but the `Err` is axum's `Response` or any `IntoResponse`.
    ///
    /// Its body is read whole before it is sent. Over 2 MiB, the answer is 500 and the cause is logged.
    ///
    /// ```
    /// use axum::{Router, body::Body, response::Redirect, routing::get};
    /// use context_tower::ContextLayer;
    /// use tower::ServiceExt;
    ///
    /// struct User;
    ///
    /// # #[tokio::main] async fn main() {
    /// let sign_in = ContextLayer::try_new_axum(async |_| Err::<User, _>(Redirect::to("/login")));
    /// let app = Router::new().route("/", get(())).layer(sign_in);
    /// assert_eq!(app.oneshot(http::Request::new(Body::empty())).await.unwrap().status(), 303);
    /// # }
    /// ```
    pub fn try_new_axum<F, T, R>(build: F) -> Self
    where
        F: AsyncFnOnce(&mut Parts) -> Result<T, R> + Clone + Send + Sync + 'static,
        F: for<'a> SendBuilder<'a, Result<T, R>>,
        T: Send + Sync + 'static,
        R: IntoResponse,
    {
        mark!(makes_layer::<T>);
        Self::from_async::<Axum, _, _, _>(type_name::<T>(), build, add)
    }

    /// Like [`try_optional`](Self::try_optional), with the `Err` of
    /// [`try_new_axum`](Self::try_new_axum).
    pub fn try_optional_axum<F, T, R>(build: F) -> Self
    where
        F: AsyncFnOnce(&mut Parts) -> Result<Option<T>, R> + Clone + Send + Sync + 'static,
        F: for<'a> SendBuilder<'a, Result<Option<T>, R>>,
        T: Send + Sync + 'static,
        R: IntoResponse,
    {
        mark!(makes_optional_layer::<T>);
        Self::from_async::<Axum, _, _, _>(type_name::<T>(), build, add_or_remove)
    }
}

impl OwnLayer {
    /// Like [`new`](Self::new), with the `Err`s of [`ContextLayer::try_new_axum`].
    pub fn new_axum<B, F, T, R, E>(begin: B, finish: F) -> Self
    where
        B: AsyncFnOnce(&mut Parts) -> Result<T, R> + Clone + Send + Sync + 'static,
        B: for<'a> SendBuilder<'a, Result<T, R>>,
        F: AsyncFnOnce(T, &mut response::Parts) -> Result<(), E> + Clone + Send + Sync + 'static,
        F: for<'a> SendFinisher<'a, T, Result<(), E>>,
        T: Send + 'static,
        R: IntoResponse,
        E: IntoResponse,
    {
        mark!(makes_layer::<context_runtime::Owned<T>>);
        Self::refusing::<Axum, _, _, _, _, _>(begin, finish)
    }
}
