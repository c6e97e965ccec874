//! The side that ends an owned value: an entry, or a scope.

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use super::handle::Owned;
use super::slot::{Content, Slot, LOCK_WAIT};
use super::stalls::{watch_locks, Watched};
use crate::carry::leave_out_of_envelopes;
use crate::scope::{install, run_adding, scope, Scope};
use crate::types::NotAFuture;

/// Drops the value when it is dropped itself.
#[derive(Debug)]
#[doc(hidden)]
pub struct Owner<T>(pub(super) Owned<T>);

impl<T: Send + 'static> Owner<T> {
    fn new(value: T) -> Self {
        Self::of(Slot::new(Content::Value(value), None, LOCK_WAIT))
    }

    pub(super) fn of(slot: Slot<T>) -> Self {
        leave_out_of_envelopes::<Owned<T>>();
        Self(Owned { slot: Arc::new(slot), level: Arc::default() })
    }
}

impl<T> Drop for Owner<T> {
    fn drop(&mut self) {
        self.0.slot.end();
    }
}

/// Gives `own` its type when the attribute falls back on the crate's single default context.
#[diagnostic::on_unimplemented(
    message = "can't tell the type of this `own`",
    label = "and the crate's single default context is no `Owned<..>`",
    note = "state it: `own: Type = ...`"
)]
#[doc(hidden)]
pub trait IsOwned {
    type Value;
}
#[diagnostic::do_not_recommend]
impl<T> IsOwned for Owned<T> {
    type Value = T;
}

/// Holds if the crate has a single default context.
#[diagnostic::on_unimplemented(
    message = "can't tell the type of this `own`",
    label = "and the crate has no single default context to fall back on",
    note = "state it: `own: Type = ...`"
)]
#[doc(hidden)]
pub trait SingleDefaultToOwn {
    const CHECK: () = ();
}
#[diagnostic::do_not_recommend]
impl SingleDefaultToOwn for () {}

/// Checks the type that was read from the shape of an `own` expression.
#[diagnostic::on_unimplemented(
    message = "this `own` is a `{Self}`, but it reads like a `{Guess}`",
    label = "the attribute can't tell this type",
    note = "state it: `own: {Self} = ...`"
)]
#[doc(hidden)]
pub trait IsGuessedOwn<Guess> {
    fn confirm(self) -> Guess;
}
#[diagnostic::do_not_recommend]
impl<T> IsGuessedOwn<T> for T {
    #[inline]
    fn confirm(self) -> T {
        self
    }
}

#[doc(hidden)]
pub fn install_owned<T: Send + 'static>(value: T) -> Owner<T> {
    mark!(installs::<Owned<T>>);
    let owner = Owner::new(value);
    install(owner.0.clone(), false);
    owner
}

/// Like [`scope`], but installs an [`Owned<T>`]. The value is dropped when `future` completes,
/// panics or is dropped.
///
/// ```
/// use context_runtime::{scope_owned, try_get, Owned};
///
/// # #[tokio::main] async fn main() {
/// let handle = scope_owned(vec![1], async {
///     let handle = try_get::<Owned<Vec<i32>>>().unwrap();
///     handle.lock().await.unwrap().push(2);
///     handle
/// });
/// assert!(handle.await.lock().await.is_err());
/// # }
/// ```
pub fn scope_owned<T: Send + 'static, F: Future>(value: T, future: F) -> OwnedScope<T, F> {
    let owner = Owner::new(value);
    let handle = owner.0.clone();
    let owning = Owning { future: watch_locks(future), owner: Some(owner) };
    OwnedScope { scope: scope(handle, owning) }
}

/// Like [`sync_scope`](crate::sync_scope), but installs an [`Owned<T>`].
/// The value is dropped when `work` returns or panics.
///
/// ```
/// use context_runtime::{sync_scope_owned, try_get, Owned};
///
/// let handle = sync_scope_owned(7_u8, || try_get::<Owned<u8>>().unwrap());
/// assert!(handle.blocking_lock().is_err());
/// ```
pub fn sync_scope_owned<T: Send + 'static, R, ForAFutureUseScopeOwned>(
    value: T,
    work: impl FnOnce() -> R,
) -> R
where
    R: NotAFuture<ForAFutureUseScopeOwned>, // For a future, use `scope_owned(value, future)`.
{
    let owner = Owner::new(value);
    run_adding(owner.0.clone(), || {
        let _owner = owner;
        work()
    })
}

pin_project! {
    /// The future that [`scope_owned`] returns.
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct OwnedScope<T, F> {
        #[pin]
        scope: Scope<Owning<T, F>>,
    }
}

impl<T, F: Future> Future for OwnedScope<T, F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        self.project().scope.poll(cx)
    }
}

impl<T, F> fmt::Debug for OwnedScope<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnedScope").finish_non_exhaustive()
    }
}

pin_project! {
    struct Owning<T, F> {
        #[pin]
        future: Watched<F>,
        owner: Option<Owner<T>>,
    }
}

impl<T, F: Future> Future for Owning<T, F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        // On the stack, a panic drops it. Whoever catches that may keep the future for long.
        let owner = this.owner.take();
        let poll = this.future.poll(cx);
        *this.owner = owner;
        poll
    }
}
