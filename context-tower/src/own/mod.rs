//! Values that a layer owns for one request, and commits if the request succeeds.

mod body;
mod ending;
mod layer;
mod savepoint;
mod service;
mod transactions;
mod web;

pub use body::OwnBody;
pub use layer::OwnLayer;
pub use savepoint::savepoint;
pub use service::{OwnFuture, OwnService};
pub use transactions::Transactions;
