//! Links the crates of one program, and finds the functions that can lead to a read.

mod link;
mod relevance;

pub use link::{FunctionId, Libraries, Name, Pointee, Program};
pub use relevance::{CallType, Graph, Hints, Shape, Weight};
