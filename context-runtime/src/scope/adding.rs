//! Scopes that add one value.

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use super::deadline::{admit, Deadline};
use super::running::{around, run, Rank, TaskId};
use super::scoped::{Policy, Scoped};
use crate::store::{Frame, Lease, Value};
use crate::types::{assert_not_a_ref, NotAFuture, NotARef};

/// Runs `future` with `value` added to the context of whoever first polls it, shadowing any value
/// of its type.
///
/// rustc does not learn of the value, as it does from [`entry_context`](crate::entry_context). To
/// install the value behind a [`Ref`](crate::Ref), use
/// [`Snapshot::with_shared`](crate::Snapshot::with_shared).
///
/// ```
/// use context_runtime::{scope, try_get};
///
/// struct Tenant(&'static str);
///
/// # #[tokio::main] async fn main() {
/// let name = scope(Tenant("acme"), async { try_get::<Tenant>().unwrap().0 }).await;
/// assert_eq!(name, "acme");
/// assert!(try_get::<Tenant>().is_none());
/// # }
/// ```
#[inline]
#[track_caller]
pub fn scope<T, F: Future, ForARefUseWithShared>(value: T, future: F) -> Scope<F>
where
    T: Send + Sync + 'static,
    T: NotARef<ForARefUseWithShared>, // For a `Ref`, use `Snapshot::current().with_shared(value).bind(future)`.
{
    mark!(wraps_adding::<Scoped<F, Adding>, T>);
    assert_not_a_ref::<T>();
    Scope { scoped: Scoped::with(Adding, Frame::with_room(value), future) }
}

/// Calls `work` with `value` added to the current context, shadowing any value of its type.
///
/// The compiler refuses a `work` that returns a future, which would run after the scope has ended.
/// Use [`scope`] for that.
///
/// ```
/// use context_runtime::{sync_scope, try_get};
///
/// struct Attempt(u32);
///
/// assert_eq!(sync_scope(Attempt(2), || try_get::<Attempt>().unwrap().0), 2);
/// ```
#[inline]
#[track_caller]
pub fn sync_scope<T, R, ForARefUseWithShared, ForAFutureUseScope>(
    value: T,
    work: impl FnOnce() -> R,
) -> R
where
    T: Send + Sync + 'static,
    T: NotARef<ForARefUseWithShared>, // For a `Ref`, use `Snapshot::current().with_shared(value).run(work)`.
    R: NotAFuture<ForAFutureUseScope>, // For a future, use `scope(value, future)`.
{
    assert_not_a_ref::<T>();
    run_adding(value, work)
}

#[inline]
pub(crate) fn run_adding<T: Send + Sync + 'static, R>(value: T, work: impl FnOnce() -> R) -> R {
    mark!(runs_adding::<T>);
    let task = TaskId::current();
    run(&mut Lease::fresh(frame_with(around(task), value)), task, Rank::chosen(), work)
}

#[inline]
pub(crate) fn frame_with<T: Send + Sync + 'static>(outer: Frame, value: T) -> Frame {
    let value = admit(value, &outer);
    outer.with(value)
}

pub(crate) fn frame_with_shared(outer: Frame, value: &Value) -> Frame {
    match value.downcast::<Deadline>() {
        Some(deadline) => frame_with(outer, *deadline),
        None => outer.with_shared(value),
    }
}

pin_project! {
    /// The future that [`scope`] returns. It drops the inner future within the scope too.
    ///
    /// ```
    /// use context_runtime::{scope, Scope};
    ///
    /// fn as_admin<F: std::future::Future>(future: F) -> Scope<F> {
    ///     scope("admin", future)
    /// }
    /// # #[tokio::main] async fn main() { assert_eq!(as_admin(async { 1 }).await, 1); }
    /// ```
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Scope<F> {
        #[pin]
        scoped: Scoped<F, Adding>,
    }
}

/// Puts the one value that it was made with over the context of whoever polls it.
struct Adding;

impl Policy for Adding {
    const NAME: &'static str = "Scope";
    const DROPS_WHEN_DONE: bool = true;

    fn start(&self, context: &mut Lease, task: TaskId) -> Rank {
        let mut own = context.take();
        *context = Lease::fresh(match own.over(around(task)) {
            Ok(()) => own,
            Err(outer) => own.values().fold(outer, frame_with_shared),
        });
        Rank::chosen()
    }
}

impl<F: Future> Future for Scope<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        self.project().scoped.poll(cx)
    }
}

impl<F> fmt::Debug for Scope<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scoped.fmt(f)
    }
}
