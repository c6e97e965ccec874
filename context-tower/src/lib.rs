//! Tower layers that give each request a context, and carry it to the next service.
//!
//! A [`ContextLayer`] builds a value from each request. The inner service's `call`, its future and
//! the response body all run with that value installed. It works with axum, tonic and hyper.
//!
//! ```
//! use axum::{Router, body::Body, routing::get};
//! use context_runtime::{entry_context, with_context};
//! use context_tower::{ContextLayer, Ctx};
//! use http::{Request, StatusCode, request::Parts};
//! use tower::ServiceExt;
//!
//! struct User(&'static str);
//!
//! async fn sign_in(request: &mut Parts) -> Result<User, StatusCode> {
//!     match request.headers.get("authorization") {
//!         Some(token) if token == "Bearer demo" => Ok(User("ada")),
//!         _ => Err(StatusCode::UNAUTHORIZED),
//!     }
//! }
//!
//! #[entry_context(init = user)]
//! async fn handler(user: Ctx<User>) -> String {
//!     greeting()
//! }
//!
//! #[with_context]
//! fn greeting(#[context] user: &User) -> String {
//!     format!("hello, {}", user.0)
//! }
//!
//! # #[tokio::main] async fn main() {
//! let app = Router::new()
//!     .route("/", get(handler))
//!     .layer(ContextLayer::try_new(sign_in))
//!     .layer(ContextLayer::request_id());
//!
//! let request = Request::get("/").header("authorization", "Bearer demo").body(Body::empty());
//! let response = app.oneshot(request.unwrap()).await.unwrap();
//! assert!(response.headers().contains_key("x-request-id"));
//! assert_eq!(axum::body::to_bytes(response.into_body(), 64).await.unwrap(), "hello, ada");
//! # }
//! ```
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `request-id` | yes | `RequestId` and `ContextLayer::request_id` |
//! | `baggage` | yes | `AcceptLayer` for servers, `PropagateLayer` for clients and `BaggageCodec` for queues |
//! | `deadline` | yes | `DeadlineLayer` |
//! | `axum` | no | The `Ctx` extractor, and layers from extractors |
//! | `reqwest` | no | `PropagateLayer::client`, which builds a `reqwest` client |
#![forbid(unsafe_code)]
#![warn(missing_docs)]

/// Tells `cargo context check` what the function that it stands in does.
macro_rules! mark {
    ($($mark:tt)*) => {
        #[cfg(context_check)]
        context_runtime::marks::$($mark)*();
    };
}

mod access_log;
#[cfg(feature = "baggage")]
mod baggage;
mod body;
mod builder;
#[cfg(feature = "deadline")]
mod deadline;
#[cfg(feature = "axum")]
mod for_axum;
mod grpc;
mod inner;
mod layer;
mod own;
mod rejection;
mod request;
#[cfg(feature = "request-id")]
mod request_id;
mod service;
#[cfg(any(feature = "baggage", feature = "deadline"))]
mod timeouts;

pub use access_log::{expose, response_context};
#[cfg(feature = "baggage")]
pub use baggage::{
    AcceptLayer, BaggageCodec, BaggageError, PropagateFuture, PropagateLayer, PropagateService,
};
pub use body::ContextBody;
#[cfg(feature = "deadline")]
pub use deadline::{DeadlineFuture, DeadlineLayer, DeadlineService};
#[cfg(feature = "axum")]
pub use for_axum::{Ctx, MissingContext};
pub use layer::ContextLayer;
pub use own::{OwnBody, OwnFuture, OwnLayer, OwnService, Transactions, savepoint};
pub use rejection::Rejection;
#[cfg(feature = "request-id")]
pub use request_id::{InvalidRequestId, RequestId};
pub use service::{ContextFuture, ContextService};

/// Any error, as tower passes them.
type BoxError = Box<dyn std::error::Error + Send + Sync>;
