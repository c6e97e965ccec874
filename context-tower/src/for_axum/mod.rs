//! What needs axum's own traits.

mod ctx;
mod layers;

pub use ctx::{Ctx, MissingContext};
