//! Tasks that inherit their spawner's context.

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;
#[cfg(feature = "tokio")]
use tokio::task::JoinHandle;

use super::locals::PolledLocals;
use super::snapshot::Snapshot;
use crate::scope::{letting_go, Policy, Rank, Scoped, TaskId, Work};
use crate::store::{Frame, Lease, Rebox};

/// Ties a spawned future to the current context.
#[inline]
pub fn bind_task<F: Future>(task: F) -> Task<F> {
    Task { scoped: Inheriting::scope(task) }
}

/// The same for a box that must keep its type.
///
/// An executor may spawn one box again each time it is woken, so a box is wrapped only once.
pub(crate) fn bind_boxed<F: Rebox + ?Sized>(task: Pin<Box<F>>) -> Pin<Box<F>> {
    // `rebox_once` may return the box as it came, and `cargo context check` would take that for a
    // path on which the task has no context. So the check is shown the plain form.
    if cfg!(context_check) {
        F::rebox(task, Inheriting::scope(()))
    } else {
        F::rebox_once(task, || Inheriting::scope(()))
    }
}

/// Keeps the spawner's context, unless a scope of its own task is around it.
#[derive(Clone)]
struct Inheriting {
    rank: Rank,
    locals: PolledLocals,
}

impl Inheriting {
    #[inline]
    fn now() -> (Self, Frame) {
        let Snapshot { frame, locals } = Snapshot::current();
        (Self { rank: Rank::inherited(), locals: PolledLocals::new(locals) }, frame)
    }

    #[inline]
    fn scope<T>(inner: T) -> Scoped<T, Self> {
        mark!(wraps_inherited::<Scoped<T, Self>>);
        let (policy, frame) = Self::now();
        Scoped::with(policy, frame, inner)
    }
}

impl Policy for Inheriting {
    const NAME: &'static str = "Task";

    fn start(&self, context: &mut Lease, task: TaskId) -> Rank {
        let Some(outer) = self.rank.gives_way_to(Work::Future, task) else { return self.rank };
        *context = Lease::new(Frame::current());
        outer
    }

    /// A task that runs under the scope around it, and not under its spawner's context, has that
    /// scope's rank. It then leaves the thread-locals as that scope set them.
    #[inline]
    fn around<R>(&self, rank: Rank, work: impl FnOnce() -> R) -> R {
        let _locals = (rank == self.rank).then(|| self.locals.enter());
        work()
    }

    #[inline]
    fn polled(&mut self, is_pending: bool) {
        self.locals.is_suspended = is_pending;
    }

    fn renew(&mut self, context: &mut Lease) {
        let (policy, frame) = Self::now();
        (*self, *context) = (policy, Lease::new(frame));
    }
}

pin_project! {
    #[derive(Clone)]
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Task<F> {
        #[pin]
        scoped: Scoped<F, Inheriting>,
    }
}

impl<F: Future> Future for Task<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let mut scoped = self.project().scoped;
        if scoped.has_started() {
            return scoped.poll(cx);
        }
        let (poll, stands_apart) = letting_go::ask::<F, _>(|| scoped.as_mut().poll(cx));
        if stands_apart {
            scoped.let_go().locals.let_go();
            // A spawn helper may have wrapped this task in another, which can let go too.
            letting_go::declare::<Self>();
        }
        poll
    }
}

#[cfg(feature = "futures")]
impl<F: futures_core::FusedFuture> futures_core::FusedFuture for Task<F> {
    fn is_terminated(&self) -> bool {
        self.scoped.is_terminated()
    }
}

impl<F> fmt::Debug for Task<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scoped.fmt(f)
    }
}

/// [`tokio::spawn`], with the task inheriting the current context.
///
/// In an annotated function, `tokio::spawn` does this by itself.
///
/// # Panics
///
/// Outside a tokio runtime.
///
/// ```
/// use context_runtime::{scope, spawn, try_get};
///
/// # #[tokio::main] async fn main() {
/// let seen = scope('a', async { spawn(async { *try_get::<char>().unwrap() }).await });
/// assert_eq!(seen.await.unwrap(), 'a');
/// # }
/// ```
#[cfg(feature = "tokio")]
#[track_caller]
pub fn spawn<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future + Send + 'static,
    F::Output: Send + 'static,
{
    tokio::spawn(bind_task(future))
}

/// [`tokio::task::spawn_blocking`], with the closure inheriting the current context.
///
/// # Panics
///
/// Outside a tokio runtime.
///
/// ```
/// use context_runtime::{scope, spawn_blocking, try_get};
///
/// # #[tokio::main] async fn main() {
/// let seen = scope('a', async { spawn_blocking(|| *try_get::<char>().unwrap()).await });
/// assert_eq!(seen.await.unwrap(), 'a');
/// # }
/// ```
#[cfg(feature = "tokio")]
#[track_caller]
pub fn spawn_blocking<F, R>(work: F) -> JoinHandle<R>
where
    F: FnOnce() -> R + Send + 'static,
    R: Send + 'static,
{
    let inheritance = super::job::Inheritance::now();
    tokio::task::spawn_blocking(move || inheritance.run(work))
}
