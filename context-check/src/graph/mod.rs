//! Links the crates of one program, and finds the functions that the search must look into.

mod link;
mod meaning;
mod relevance;

pub use link::{FunctionId, Libraries, Pointee, Program};
pub use meaning::{Marked, Meaning};
pub use relevance::Graph;
