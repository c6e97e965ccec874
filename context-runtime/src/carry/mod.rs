//! Taking a context to another task, thread or moment. All of it is made of [`Snapshot`].

mod bound;
mod envelope;
#[doc(hidden)]
mod job;
mod locals;
mod snapshot;
mod spawn;

pub(crate) use bound::Exact;
pub use bound::{Bound, ContextExt};
pub(crate) use envelope::leave_out_of_envelopes;
pub use envelope::{ContextTypes, Envelope};
pub use job::{EnterOnDrop, Inheritance, Job, LeaveOnDrop};
pub(crate) use locals::carry_and_tell;
pub use locals::carry_thread_local;
pub use snapshot::{current_values, detached, enter_snapshot, run_under, Entered, Snapshot};
pub(crate) use spawn::bind_boxed;
pub use spawn::{bind_task, Task};
#[cfg(feature = "tokio")]
pub use spawn::{spawn, spawn_blocking};
