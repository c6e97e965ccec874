//! The context value through which code reaches an owned one.

use std::any::type_name;
use std::future::Future;
use std::panic::Location;
use std::sync::Arc;
use std::{fmt, ptr};

use super::error::{Cause, Gone, Site};
use super::guard::OwnedGuard;
use super::slot::{Slot, State, Whereabouts};
use super::turns::{Level, Turn, Waiter};
use crate::carry::Envelope;
use crate::read::try_get;

/// A context value that gives exclusive access to a `T`, for as long as the scope that owns it.
///
/// `#[entry_context(own = ...)]` and [`scope_owned`](crate::scope_owned) install one, and so does
/// `context-tower`'s `Transactions`. When that scope ends, by return, panic or cancellation, the `T`
/// is dropped at once, or as soon as a guard that is out is released. Tasks that still hold the
/// context keep only this handle, which then gives [`Gone`]. An [`Envelope`] leaves it behind.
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
    pub(super) slot: Arc<Slot<T>>,
    pub(super) level: Arc<Level>,
}

impl<T: Send + 'static> Owned<T> {
    /// Waits for exclusive access. Release the guard before you call a function that locks it too.
    ///
    /// It never waits for ever. If it can tell that its own caller holds the guard, it fails within
    /// a quarter of a second. Otherwise it fails once one guard has been out for 10 seconds of its
    /// wait. Either error names the line that took the guard.
    ///
    /// # Errors
    ///
    /// If the wait fails, the value has been taken or poisoned, its scope has ended, or a value that
    /// it is [tied to](Self::tie_to) has been replaced.
    ///
    /// A value that will be committed, such as a transaction, can be used only by its owner's own
    /// future, and by tasks that inherited the context or are bound to it. Any other task gets an
    /// error and poisons the value, since nothing would show whether that task finished its work.
    #[track_caller]
    pub fn lock(&self) -> impl Future<Output = Result<OwnedGuard<T>, Gone>> + Send + '_ {
        self.acquire(Location::caller(), Waiter::Async)
    }

    /// Waits for exclusive access, and takes the value out for good, as `commit(self)` needs.
    ///
    /// # Errors
    ///
    /// As for [`lock`](Self::lock), and if it has [after-commit steps](Self::after_commit), since
    /// nothing would know whether to run those.
    #[track_caller]
    pub fn take(&self) -> impl Future<Output = Result<T, Gone>> + Send + '_ {
        let locking = self.lock();
        async { locking.await?.keep() }
    }

    /// [`lock`](Self::lock) for code that is not async. It blocks the thread while it waits.
    ///
    /// # Errors
    ///
    /// As for `lock`.
    #[cfg(not(target_family = "wasm"))]
    #[track_caller]
    pub fn blocking_lock(&self) -> Result<OwnedGuard<T>, Gone> {
        pollster::block_on(self.acquire(Location::caller(), Waiter::Blocking))
    }

    /// [`take`](Self::take) for code that is not async. It blocks the thread while it waits.
    ///
    /// # Errors
    ///
    /// As for `take`.
    #[cfg(not(target_family = "wasm"))]
    #[track_caller]
    pub fn blocking_take(&self) -> Result<T, Gone> {
        self.blocking_lock()?.keep()
    }

    /// Ties the value to the `U` that is current here, such as the tenant whose database it is on.
    /// From now on, a lock fails wherever another `U` has been installed, even an equal one.
    ///
    /// ```
    /// use context_runtime::{context, entry_context, sync_scope, Owned};
    ///
    /// struct Tenant(&'static str);
    /// struct Connection;
    ///
    /// #[entry_context(init = Tenant("acme"), own = Connection)]
    /// fn main() {
    ///     let connection = context!(Owned<Connection>);
    ///     connection.tie_to::<Tenant>();
    ///     assert!(connection.blocking_lock().is_ok());
    ///     assert!(sync_scope(Tenant("globex"), || connection.blocking_lock().is_err()));
    /// }
    /// ```
    pub fn tie_to<U: Send + Sync + 'static>(&self) {
        let tied = try_get::<U>();
        let tie = Arc::new(move || match (tied.as_deref(), try_get::<U>().as_deref()) {
            (Some(tied), Some(now)) if !ptr::eq(tied, now) => {
                Err(Cause::Replaced(type_name::<U>()))
            }
            (None, Some(_)) => Err(Cause::TiedTooEarly(type_name::<U>())),
            _ => Ok(()),
        });
        let mut state = self.slot.state();
        if !matches!(state.content, Whereabouts::Gone(_)) {
            state.ties.push(tie);
        }
    }

    /// Runs `step` once the transaction has been committed, and never if it is rolled back.
    ///
    /// Steps run one at a time, in the order in which they were added. Each has the context that is
    /// current here, less what an [`Envelope`] leaves behind. This does not begin the transaction,
    /// and it may be called with the guard out.
    ///
    /// # Errors
    ///
    /// If the transaction has ended or has been taken, or if the value was installed by `own` or
    /// `scope_owned`, which commit nothing. Use `context-tower`'s `Transactions`.
    pub fn after_commit<F>(&self, step: F) -> Result<(), Gone>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let level = self.current_level();
        let step = Box::pin(Envelope::new(step).open_async(|step| step));
        let mut state = self.slot.state();
        let State { content, commit, .. } = &mut *state;
        let commit = commit.as_mut().ok_or_else(|| Cause::NothingCommits.of::<T>())?;
        if let Whereabouts::Gone(cause) = content {
            return Err(cause.clone().of::<T>());
        }
        commit.steps.as_mut().ok_or_else(|| Cause::Ended.of::<T>())?.push((level, step));
        Ok(())
    }

    async fn acquire(&self, site: Site, waiter: Waiter) -> Result<OwnedGuard<T>, Gone> {
        let (turn, _) = self.turn(site, waiter).await.map_err(Cause::of::<T>)?;
        OwnedGuard::new(&self.slot, turn, site).await.map_err(Cause::of::<T>)
    }

    /// Also returns the level that the turn is on.
    pub(super) async fn turn(
        &self,
        site: Site,
        waiter: Waiter,
    ) -> Result<(Turn, Arc<Level>), Cause> {
        let ties = self.slot.state().ties.clone();
        ties.iter().try_for_each(|tie| tie())?;
        self.slot.note_user(site)?;
        let level = self.current_level();
        let turn = level.turn(site, waiter, self.slot.lock_wait, || self.slot.times_lent()).await?;
        if let (Some(_), Some((_, savepoint))) = (level.is_kept.get(), &level.outer) {
            // A task has outlived the savepoint that it began in, so only part of its work is there.
            self.slot.close(Cause::UnfinishedSection(savepoint));
            return Err(Cause::UnfinishedSection(savepoint));
        }
        Ok((turn, level))
    }

    /// Code inside a savepoint takes turns there, even through a handle that it got outside.
    fn current_level(&self) -> Arc<Level> {
        let current = try_get::<Self>().filter(|current| Arc::ptr_eq(&current.slot, &self.slot));
        current.as_deref().unwrap_or(self).level.clone()
    }
}

/// Another handle to the same value. It does not keep the value alive either.
impl<T> Clone for Owned<T> {
    fn clone(&self) -> Self {
        Self { slot: self.slot.clone(), level: self.level.clone() }
    }
}

impl<T> fmt::Debug for Owned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_gone = self.slot.times_lent().is_err();
        f.debug_struct("Owned").field("is_gone", &is_gone).finish_non_exhaustive()
    }
}
