//! Scopes that add one value, or hide them all.

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::deadline::Deadline;
use crate::locals::Locals;
use crate::own_context::{self, OwnContext};
use crate::place::Place;
use crate::raw::{downcast_mut, Capture, Effect, Frame, Lease};
use crate::scoped::{open, Policy, Scoped};
use crate::snapshot::Snapshot;

/// Runs `future` with `value` added to the current context, shadowing any value of its type.
///
/// This proves nothing to the compiler; only [`entry_context`](crate::entry_context) does.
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
pub fn scope<T: Send + Sync + 'static, F: Future>(mut value: T, future: F) -> Scope<F> {
    mark!(wraps_adding::<Scoped<F, Adding>, T>);
    if let Some(deadline) = downcast_mut::<T, Deadline>(&mut value) {
        // Forgets what an earlier `scope` was asked for.
        *deadline = Deadline::at(deadline.instant());
    }
    let mut context = Lease::current_with(value);
    context.move_to(Place::current());
    Scope { scoped: Scoped::with(Adding, context, future) }
}

/// Calls `work` with `value` added to the current context, shadowing any value of its type.
///
/// This proves nothing to the compiler; only [`entry_context`](crate::entry_context) does.
///
/// ```
/// use context_runtime::{sync_scope, try_get};
///
/// struct Attempt(u32);
///
/// assert_eq!(sync_scope(Attempt(2), || try_get::<Attempt>().unwrap().0), 2);
/// ```
#[inline]
pub fn sync_scope<T: Send + Sync + 'static, R>(value: T, work: impl FnOnce() -> R) -> R {
    mark!(runs_adding::<T>);
    open(&mut Lease::current_with(value), Place::current(), Effect::Extends, work)
}

/// Calls `work` with no context, and none of the [thread-locals](crate::carry_thread_local) that go
/// with it. Process-wide defaults stay readable.
///
/// Use it to start work that outlives the current request and should not keep it alive.
///
/// ```
/// use context_runtime::{detached, sync_scope, try_get};
///
/// struct Tenant;
///
/// sync_scope(Tenant, || {
///     assert!(detached(try_get::<Tenant>).is_none());
///     assert!(try_get::<Tenant>().is_some());
/// });
/// ```
#[inline]
pub fn detached<R>(work: impl FnOnce() -> R) -> R {
    mark!(runs_detached);
    let _hidden = Locals::defaults().enter();
    Snapshot::empty().run(work)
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

/// Moves its one value onto the context of a scope that wraps it.
struct Adding;

impl Policy for Adding {
    const NAME: &'static str = "Scope";
    const IS_NEW_PLACE: bool = true;
    const DROPS_WHEN_DONE: bool = true;

    #[inline]
    fn effect(&self) -> Effect {
        Effect::Extends
    }

    #[inline]
    fn follow_wrapper(&self, made: &Capture) -> Option<Frame> {
        if made.is_current() {
            return None;
        }
        let base = made.wrappers_frame()?;
        let added = made.frame.newest()?;
        Some(match added.downcast::<Deadline>() {
            Some(deadline) => base.with(deadline.as_asked()),
            None => Frame::gather([added].into_iter().chain(base.values())),
        })
    }
}

impl<F: Future> Future for Scope<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        own_context::declare::<Self>(OwnContext::Inherited);
        self.project().scoped.poll(cx)
    }
}

impl<F> fmt::Debug for Scope<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scoped.fmt(f)
    }
}
