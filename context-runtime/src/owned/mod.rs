//! Values that end with the scope that installed them, whoever still holds the context.
//!
//! The value lives in a `Slot`. Any number of [`Owned`] handles can lock it there, and one
//! [`Owner`] drops it when the scope ends. `turns` decides which lock is next, and `stalls` notices
//! a lock that waits for its own caller. `users` knows which tasks have used the value, so that
//! `commit` never hands over half of a task's work.

#[doc(hidden)]
mod commit;
mod error;
mod guard;
mod handle;
mod owner;
mod slot;
mod stalls;
mod turns;
mod users;

pub use commit::{AfterCommit, Beginning, Committer, Section, Settled, Supervisor};
pub use error::Gone;
pub use guard::OwnedGuard;
pub use handle::Owned;
pub use owner::{
    install_owned, scope_owned, sync_scope_owned, IsGuessedOwn, IsOwned, OwnedScope, Owner,
    SingleDefaultToOwn,
};
pub use stalls::watch_locks;
