//! Reads the unoptimised LLVM IR that rustc writes for each crate.
//!
//! A file's summary is all that the graph needs, and is cached. A function's [`Body`], its
//! full name and its source locations are read from the IR only when the search asks for them.

mod body;
mod flow;
mod locations;
mod module;
pub mod names;
mod packing;
mod parser;
mod scan;
mod slice;
mod store;
mod summary;
mod text;

pub use body::{Body, Callee, Exit, Instruction, Operand, Operation, UNBOUNDED};
pub use locations::{Location, download_folders, is_in_dependency};
pub use module::Module;
pub use scan::{CLOSURE, DROP, DROP_OF_CLOSURE};
pub use slice::{Place, Slice};
pub use store::Store;
pub use summary::{Function, Reference, Symbol, TypeKey};

/// Changes whenever the summaries that are kept on disk may.
pub const FORMAT: &str = concat!(include_str!("summary.rs"), include_str!("scan.rs"));
