//! The same operations, written as each library's users write them.

pub mod opentelemetry;
pub mod ours;
pub mod parameter;
pub mod tokio;
pub mod tracing;
