//! Scopes: what puts a context on the thread for a call or a poll, and what it starts from.

mod adding;
mod deadline;
pub(crate) mod defaults;
#[doc(hidden)]
mod entry;
pub(crate) mod letting_go;
#[doc(hidden)]
mod request_clock;
mod running;
mod scoped;

pub(crate) use adding::{frame_with, frame_with_shared, run_adding};
pub use adding::{scope, sync_scope, Scope};
pub use deadline::Deadline;
pub use defaults::set_default;
pub use entry::{install, install_shared, isolate, make_global, Entering, Entry, PlainEntry};
pub use request_clock::RequestClock;
pub(crate) use running::{around, run, TaskId, Work};
pub use running::{Open, Rank};
pub use scoped::{Policy, Scoped};
