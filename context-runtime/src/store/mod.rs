//! All of the library's unsafe code. What this module exports is safe in any order of calls.
//!
//! A *node* is one allocation that plays two parts, each with its own count:
//!
//! - a [`Value`]: one installed value;
//! - a [`Frame`]: a table of the values that are visible together, that one among them.
//!
//! # Invariants
//!
//! 1. A node's holders are the `Value`s that point to it, in tables or elsewhere, one more `Value`
//!    while its frame count is not zero, and the [`Ref`]s to it less the loans of it. The value and
//!    the allocation live until it has no holder.
//! 2. A node's frame count is the number of `Frame`s that point to it, a child's parent included,
//!    plus the spare counts of every [`Lease`] on it. The table is read only while that is not zero.
//! 3. A node with no table has only its own value. A table has at least one empty slot and at most
//!    one node of a type, its own included unless that is a filler. It either owns a `Value` for
//!    each of the others, or owns one parent `Frame` that keeps them all alive. Its `len` is
//!    the number of full slots, and if that is less than `MOST_IN_SMALL` it has `SMALL` slots.
//! 4. Apart from its counts, a node does not change while it has a frame count that the writer does
//!    not own. Its header and value never do.
//! 5. Each thread owns one `Lease`. A lease on the empty frame has no spare counts. Nothing
//!    borrows from the thread's lease: every read takes a count or a loan first, so a scope that
//!    ends early, late or never can give a wrong answer but cannot free what is in use.
//! 6. Values are `Send + Sync + 'static`, so any thread may read or drop one.
//! 7. A count is made only from a live count or loan that keeps the same part alive, and a holder
//!    never yields a frame count. So nobody can race a sole holder, who may skip the last write:
//!    a count is "zero" once all have been given up.
//! 8. A node that a thread has on loan is kept alive by a frame that the thread holds or has put
//!    aside. The thread counts its loans before it gives up that frame.
#![allow(unsafe_code)]

mod borrow;
mod build;
mod count;
mod frame;
mod lease;
mod loan;
mod node;
#[cfg(all(test, unix, not(context_loom)))]
mod overflow;
mod rebox;
mod reference;
mod sync;
mod table;
mod thread;
mod value;

pub use borrow::Path;
pub(crate) use borrow::{Borrow, Fallback};
pub use frame::Frame;
pub use lease::Lease;
pub use rebox::{Around, Rebox, ReboxIterator};
pub use reference::Ref;
pub(crate) use value::{downcast_mut, Value};
