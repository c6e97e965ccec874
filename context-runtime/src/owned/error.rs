//! Why an owned value can't be had.

use std::any::type_name;
use std::error::Error;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

/// A place in the user's code.
pub(super) type Site = &'static Location<'static>;

/// The error for an [`Owned`](crate::Owned) value that can't be locked or committed.
///
/// Its message names the cause and, where a guard is to blame, the line that took the guard. If a
/// transaction failed to begin or to commit, [`source`](Error::source) is the database's own error.
#[derive(Clone)]
pub struct Gone {
    type_name: &'static str,
    cause: Cause,
}

#[derive(Clone)]
pub(super) enum Cause {
    Ended,
    Poisoned(Site),
    /// The type that the value is tied to.
    Replaced(&'static str),
    TiedTooEarly(&'static str),
    HeldByCaller(Site),
    HeldTooLong(Site, Duration),
    HeldAtEnd(Site),
    UnfinishedTask(Site),
    UnknownTask(Site),
    UnfinishedSection(Site),
    NothingCommits,
    HasSteps,
    CantBegin(Arc<dyn Error + Send + Sync>),
    CantCommit(Arc<dyn Error + Send + Sync>),
}

impl Cause {
    pub(super) fn of<T>(self) -> Gone {
        Gone { type_name: type_name::<T>(), cause: self }
    }
}

impl fmt::Display for Gone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the owned `{}` ", self.type_name)?;
        match &self.cause {
            Cause::Ended => write!(f, "is gone: it was taken, or its scope has ended"),
            Cause::Poisoned(site) => {
                write!(f, "is poisoned: the code that locked it at {site} panicked")
            }
            Cause::Replaced(tie) => write!(
                f,
                "is tied to a `{tie}` that has been replaced here: give this step a value of its own"
            ),
            Cause::TiedTooEarly(tie) => write!(
                f,
                "was tied to `{tie}` before there was one: install the `{tie}` first, \
                 with a layer outside the transaction's"
            ),
            Cause::HeldByCaller(site) => write!(
                f,
                "can't be locked, because a caller holds the guard that was taken at {site}: \
                 drop that guard before the call"
            ),
            Cause::HeldTooLong(site, wait) => write!(
                f,
                "can't be locked, because the guard that was taken at {site} is still out after \
                 {wait:?}: drop it before you wait for other work that locks the value"
            ),
            Cause::HeldAtEnd(site) => write!(
                f,
                "was not committed, because the guard that was taken at {site} is still out: \
                 don't leave it to the response's body or to another task"
            ),
            Cause::UnfinishedTask(site) => write!(
                f,
                "was not committed, because the task that locked it at {site} did not finish: \
                 await that task, or give it a transaction of its own"
            ),
            Cause::UnknownTask(site) => write!(
                f,
                "is poisoned: it was locked at {site} for a task that does not have the request's \
                 context, so nothing would show whether that task finished: start the task with \
                 `context_runtime::spawn` or `spawn_blocking`, or bind its work with `in_current_context`"
            ),
            Cause::UnfinishedSection(site) => {
                write!(f, "is poisoned: the savepoint at {site} was neither finished nor undone")
            }
            Cause::NothingCommits => write!(
                f,
                "has no after-commit steps, because nothing commits it: \
                 install it with `Transactions` or `OwnLayer`"
            ),
            Cause::HasSteps => write!(
                f,
                "can't be taken, because it has after-commit steps: leave the commit to its owner"
            ),
            Cause::CantBegin(error) => write!(f, "failed to begin: {error}"),
            Cause::CantCommit(error) => write!(f, "failed to commit: {error}"),
        }
    }
}

/// The message, since this is what `unwrap` shows.
impl fmt::Debug for Gone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gone").field(&self.to_string()).finish()
    }
}

impl Error for Gone {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.cause {
            Cause::CantBegin(error) | Cause::CantCommit(error) => Some(&**error),
            _ => None,
        }
    }
}

/// Two errors are equal if their messages are.
impl PartialEq for Gone {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for Gone {}
