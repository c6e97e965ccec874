//! Handing the context to a new task or thread.

use std::fmt;
use std::future::Future;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;
#[cfg(feature = "tokio")]
use tokio::task::JoinHandle;

use crate::job::Offer;
use crate::locals::Locals;
use crate::own_context::{self, OwnContext};
use crate::place::Place;
use crate::raw::{Capture, Covers, Effect, Frame, Link, Rebox};
use crate::scoped::{Policy, Scoped};

/// Runs a spawned closure under the current context, and there drops what it owns.
#[inline]
pub fn bind_job<F: FnOnce() -> R, R>(job: F) -> impl FnOnce() -> R {
    let (capture, locals) = (Capture::now(), Locals::capture());
    move || {
        let _locals = locals.enter();
        if Offer::is_taken_for(&capture) {
            // The offer stands, since `job` may have a capture of its own that looks for it.
            let _restored = capture.enter();
            return job();
        }
        let _in_job = capture.enter_job();
        // It covers nothing new, but tells start-up closures that the context is meant for them.
        Link::around(Place::current(), Covers::Maker(Place::current(), Effect::Extends), job)
    }
}

/// Ties a spawned future to the current context.
#[inline]
pub fn bind_task<F: Future>(task: F) -> Task<F> {
    mark!(wraps::<Scoped<F, Spawned>>);
    Task { scoped: Scoped::here(Spawned(Locals::capture()), task), is_first_poll: true }
}

/// The same for a boxed future that must keep its type.
///
/// An executor may spawn one box again each time it is woken. The first wrapper would win over any
/// later one, so none is added, and the box does not grow.
pub(crate) fn bind_boxed<F: Rebox + ?Sized>(task: Pin<Box<F>>) -> Pin<Box<F>> {
    fn scope() -> Scoped<(), Spawned> {
        mark!(wraps::<Scoped<(), Spawned>>);
        Scoped::here(Spawned(Locals::capture()), ())
    }

    // `cargo context check` would take these for ways in which the task stays unwrapped.
    #[cfg(not(context_check))]
    if crate::boxed::Boxed::is_wrapper(&*task) {
        task
    } else {
        F::rebox_once(task, scope)
    }
    #[cfg(context_check)]
    F::rebox(task, scope())
}

/// Goes on in the spawner's place, whatever scope its executor happens to run in.
#[derive(Clone)]
struct Spawned(Locals);

impl Policy for Spawned {
    const NAME: &'static str = "Task";
    const IS_NEW_PLACE: bool = false;
    const DROPS_WHEN_DONE: bool = false;

    #[inline]
    fn effect(&self) -> Effect {
        Effect::Extends
    }

    #[inline]
    fn locals(&self) -> Option<&Locals> {
        Some(&self.0)
    }

    /// Only if what was taken for an executor's `spawn` is an entry, which was handed the task.
    #[inline]
    fn follow_wrapper(&self, made: &Capture) -> Option<Frame> {
        if !Offer::is_taken_for(made) {
            return None;
        }
        Offer::withdraw();
        made.wrappers_frame()
    }
}

pin_project! {
    #[derive(Clone)]
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Task<F> {
        #[pin]
        scoped: Scoped<F, Spawned>,
        is_first_poll: bool,
    }
}

impl<F: Future> Future for Task<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let mut this = self.project();
        if !mem::take(this.is_first_poll) {
            return this.scoped.poll(cx);
        }
        own_context::declare::<Self>(OwnContext::Inherited);
        let (poll, own) = own_context::ask::<F, _>(|| this.scoped.as_mut().poll(cx));
        if let Some(own) = own {
            let policy = this.scoped.let_go();
            if own == OwnContext::Apart {
                policy.0 = Locals::NONE;
            }
        }
        poll
    }
}

#[cfg(feature = "futures")]
impl<F: futures_core::FusedFuture> futures_core::FusedFuture for Task<F> {
    fn is_terminated(&self) -> bool {
        self.scoped.run_shared(F::is_terminated)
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
    tokio::task::spawn_blocking(bind_job(work))
}
