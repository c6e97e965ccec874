//! The context value through which code reaches an owned one.

use std::any::type_name;
use std::error::Error;
use std::fmt;
use std::sync::Arc;

use super::guard::{OwnedGuard, Slot, Turn};

/// A context value that gives exclusive access to a `T`, for as long as the scope that owns it.
///
/// `#[entry_context(own = ...)]` and [`scope_owned`](crate::scope_owned) install one. When that
/// scope ends, by return, panic or cancellation, the `T` is dropped at once, or as soon as a guard
/// that is out is released. Tasks and jobs that still hold the context keep only this handle, which
/// then gives [`Gone`].
///
/// ```
/// use context_runtime::{context, entry_context, with_context, Gone, Owned};
///
/// struct Transaction(Vec<&'static str>);
///
/// #[entry_context(own = Transaction(Vec::new()))]
/// async fn handler() -> Result<Vec<&'static str>, Gone> {
///     insert("order").await?;
///     let Transaction(rows) = context!(Owned<Transaction>).take().await?;
///     assert!(insert("too late").await.is_err());
///     Ok(rows)
/// }
///
/// #[with_context]
/// async fn insert(row: &'static str, #[context] tx: &Owned<Transaction>) -> Result<(), Gone> {
///     tx.lock().await?.0.push(row);
///     Ok(())
/// }
///
/// # #[tokio::main] async fn main() {
/// assert_eq!(handler().await.unwrap(), ["order"]);
/// # }
/// ```
pub struct Owned<T> {
    turns: Arc<async_lock::Mutex<()>>,
    pub(super) slot: Arc<Slot<T>>,
}

impl<T> Owned<T> {
    pub(super) fn new(value: T) -> Self {
        Self { turns: Arc::default(), slot: Arc::new(Slot::new(value)) }
    }

    /// Waits for exclusive access. As with any lock, release the guard before you call a function
    /// that locks it too.
    ///
    /// # Errors
    ///
    /// If the value has been taken, or its scope has ended.
    pub async fn lock(&self) -> Result<OwnedGuard<T>, Gone> {
        self.check()?;
        self.lend(self.turns.lock_arc().await)
    }

    /// Waits for exclusive access, and takes the value out for good, as `commit(self)` needs.
    ///
    /// # Errors
    ///
    /// If the value has been taken, or its scope has ended.
    pub async fn take(&self) -> Result<T, Gone> {
        self.lock().await.map(OwnedGuard::keep)
    }

    /// [`lock`](Self::lock) for code that is not async. It blocks the thread while it waits.
    ///
    /// # Errors
    ///
    /// If the value has been taken, or its scope has ended.
    #[cfg(not(target_family = "wasm"))]
    pub fn blocking_lock(&self) -> Result<OwnedGuard<T>, Gone> {
        self.check()?;
        self.lend(self.turns.lock_arc_blocking())
    }

    /// [`take`](Self::take) for code that is not async. It blocks the thread while it waits.
    ///
    /// # Errors
    ///
    /// If the value has been taken, or its scope has ended.
    #[cfg(not(target_family = "wasm"))]
    pub fn blocking_take(&self) -> Result<T, Gone> {
        self.blocking_lock().map(OwnedGuard::keep)
    }

    /// There is no point in waiting for a guard that has outlived the scope.
    fn check(&self) -> Result<(), Gone> {
        if self.slot.is_gone() {
            return Err(Gone::of::<T>());
        }
        Ok(())
    }

    fn lend(&self, turn: Turn) -> Result<OwnedGuard<T>, Gone> {
        self.slot.lend(turn).ok_or_else(Gone::of::<T>)
    }
}

/// Another handle to the same value. It does not keep the value alive either.
impl<T> Clone for Owned<T> {
    fn clone(&self) -> Self {
        Self { turns: self.turns.clone(), slot: self.slot.clone() }
    }
}

impl<T> fmt::Debug for Owned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Owned").field("is_gone", &self.slot.is_gone()).finish_non_exhaustive()
    }
}

/// The error for an [`Owned`] whose value has been taken, or whose scope has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gone {
    type_name: &'static str,
}

impl Gone {
    fn of<T>() -> Self {
        Self { type_name: type_name::<T>() }
    }
}

impl fmt::Display for Gone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the owned `{}` is gone: it was taken, or its scope has ended", self.type_name)
    }
}

impl Error for Gone {}
