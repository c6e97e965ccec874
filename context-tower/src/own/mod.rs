//! A value that a layer owns for one request, with a last step that sees the response.

mod finish;
mod layer;
mod service;

#[cfg(feature = "axum")]
pub(crate) use finish::SendFinisher;
pub use layer::OwnLayer;
pub use service::{OwnFuture, OwnService};
