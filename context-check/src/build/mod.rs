//! Runs cargo, so that each crate's IR and its summary are written.

mod intake;
mod project;
mod run;
mod stand_in;
mod wrapper;

pub use project::{Project, Toolchain, metadata, output_of};
pub use run::{Built, Listener, Programs, Selection};
pub use wrapper::Wrapper;
