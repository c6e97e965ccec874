//! Handing the context to a new task or thread.

use std::any::type_name;
use std::future::Future;

#[cfg(feature = "tokio")]
use tokio::task::JoinHandle;

use crate::cover::Cover;
use crate::raw::Effect;
use crate::{Bound, ContextExt, Snapshot};

/// Runs a spawned closure under the current context, and there drops what it owns.
#[inline]
pub fn bind_job<F: FnOnce() -> R, R>(job: F) -> impl FnOnce() -> R {
    let mut cover = Snapshot::current().into_cover();
    move || cover.run(Effect::Replaces, job)
}

/// Ties a spawned future to the current context, unless it brings its own. Holding the context
/// around an `isolate` worker would keep alive the request that the worker means to let go.
#[inline]
pub fn bind_task<F: Future>(task: F) -> Bound<F> {
    if brings_its_own_context::<F>() {
        Bound::new(Cover::barrier(), task)
    } else {
        task.in_current_context()
    }
}

/// An annotated function returns an opaque type, which only its name gives away. If names ever
/// stopped matching, tasks would still see the right values, and only keep more of them alive.
#[inline]
fn brings_its_own_context<F>() -> bool {
    let name = type_name::<F>();
    name.starts_with("context_runtime::carried::Carried<")
        || name.starts_with("context_runtime::entry::Entry<")
        || name.starts_with("context_runtime::scope::Scope<")
        || name.starts_with("context_runtime::bound::Bound<")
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
