//! All of the library's unsafe code. What this module exports is safe in any order of calls.
//!
//! A *node* is one allocation that plays two parts, each with its own count:
//!
//! - a [`Value`]: one installed value;
//! - a [`Frame`]: that value and a table of the others that are visible with it.
//!
//! # Invariants
//!
//! 1. A node's value count is the number of `Value`s that point to it, in tables or elsewhere,
//!    plus the [`Ref`]s that hold a value count, plus one while its frame count is not zero. The
//!    value and the allocation live until the value count is zero.
//! 2. A node's frame count is the number of `Frame`s that point to it, a child's parent included,
//!    plus the `Ref`s that hold a frame count, plus the spare counts of every [`Lease`] on it. The
//!    table is read only while the frame count is not zero.
//! 3. A node of capacity zero has no table: no slots and no parent. Any other table has at least
//!    one empty slot, at most one value of a type, and none of the node's own type. It either owns
//!    a `Value` in each full slot, or owns one parent `Frame` that keeps them all alive.
//! 4. Apart from its counts, a node does not change once a `Frame` for it has been handed out.
//! 5. Each thread owns one `Lease`. A lease on the empty frame has no spare counts. Nothing
//!    borrows from the thread's lease: every read takes a count first, so a scope that ends early,
//!    late or never can give a wrong answer but cannot free what is in use.
//! 6. Every [`Link`] in a thread's list is pinned, and leaves the list before it is freed. It joins
//!    one list, once, and is dropped on that thread. The floor may dangle, and is never followed.
//! 7. Values are `Send + Sync + 'static`, so any thread may read or drop one.
//! 8. A count is made only from a live count that keeps the same part alive, and a value count
//!    never yields a frame count. So nobody can race a sole holder, who may skip the last write:
//!    a count is "zero" once all have been given up.
#![allow(unsafe_code)]

mod build;
mod frame;
mod hold;
mod holders;
mod lease;
mod link;
mod loan;
mod node;
mod rebox;
mod reference;
mod sync;
mod table;
mod thread;
mod value;

pub use frame::Frame;
pub(crate) use hold::{Fallback, Hold};
pub use lease::Capture;
pub(crate) use lease::Lease;
pub use link::Effect;
pub(crate) use link::{covering, Covers, Floor, Link, Reach};
pub use rebox::{Around, Rebox};
pub use reference::Ref;
pub(crate) use value::{downcast_mut, Value};
