//! Scopes that add one value, or hide them all.

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::capture::{resolve, Resolved};
use crate::cover::Cover;
use crate::raw::{Effect, Frame, Place, State};
use crate::Snapshot;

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
pub fn scope<T: Send + Sync + 'static, F: Future>(value: T, future: F) -> Scope<F> {
    Scope { cover: Cover::pending(State::current_with(value)), future: Some(future) }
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
    Cover::new(State::current_with(value)).run(Effect::Extends, work)
}

/// Calls `work` with no context. Process-wide defaults stay readable.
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
        future: Option<F>,
        cover: Cover,
    }

    impl<F> PinnedDrop for Scope<F> {
        #[inline]
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            if this.future.is_some() {
                this.cover.start(keep_own_value);
                this.cover.run(Effect::Extends, || this.future.set(None));
            }
        }
    }
}

/// Moves a scope's value onto the context of the scope that wraps it.
fn keep_own_value(frame: Frame, made_in: Place) -> Frame {
    let base = match resolve(&frame, made_in) {
        Resolved::Own => return frame,
        Resolved::Current => Frame::current(),
        Resolved::Merged(base) => base,
    };
    Frame::gather(frame.newest().into_iter().chain(base.values()))
}

impl<F: Future> Future for Scope<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.cover.start(keep_own_value);
        this.cover.poll(Effect::Extends, this.future, cx)
    }
}

impl<F> fmt::Debug for Scope<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
