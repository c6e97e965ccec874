//! Tells a lock that waits for its own caller from one that waits for a sibling under `join!`.
//!
//! Both wait for a guard in their own task. But a sibling that holds the guard is waiting for
//! something else, such as a query, and has left a clone of the waker there. So an owner polls its
//! future with a waker whose clones it can count. If there are none, nothing will wake the holder.

use std::cell::RefCell;
use std::future::Future;
use std::pin::Pin;
use std::sync::atomic::{fence, AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, ThreadId};

use pin_project_lite::pin_project;

/// The task that is running, or the thread if there is none.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runner {
    #[cfg(feature = "tokio")]
    Task(tokio::task::Id),
    Thread(ThreadId),
}

impl Runner {
    pub(super) fn current() -> Self {
        #[cfg(feature = "tokio")]
        if let Some(id) = tokio::task::try_id() {
            return Self::Task(id);
        }
        Self::Thread(thread::current().id())
    }
}

/// Where code runs: its task, and the [`Watch`] that is polling it, if there is one. A lock can be
/// waiting for its own caller only if the guard was taken at the same position.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Position(Runner, Option<usize>);

impl Position {
    pub(super) fn here() -> Self {
        Self(Runner::current(), with_current(|alarm| Arc::as_ptr(alarm).addr()))
    }
}

/// The waker that a watched future gets. It passes each wake on to the task.
struct Alarm {
    task: Mutex<Waker>,
    was_woken: AtomicBool,
    /// The last poll left no clone of this waker anywhere, and did not wake it.
    is_stalled: AtomicBool,
}

impl Alarm {
    fn task(&self) -> Waker {
        self.task.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.was_woken.store(true, SeqCst);
        self.task().wake();
    }
}

thread_local! {
    /// The waker of the innermost watch that is polling on this thread.
    static CURRENT: RefCell<Option<Arc<Alarm>>> = const { RefCell::new(None) };
}

fn with_current<R>(look: impl FnOnce(&Arc<Alarm>) -> R) -> Option<R> {
    CURRENT.try_with(|current| current.borrow().as_ref().map(look)).ok().flatten()
}

/// Polls one future with an [`Alarm`] as its waker, and notes whether anything can still wake it.
#[derive(Default)]
pub(super) struct Watch(Option<Arc<Alarm>>);

impl Watch {
    pub(super) fn poll<R>(
        &mut self,
        cx: &mut Context<'_>,
        poll: impl FnOnce(&mut Context<'_>) -> Poll<R>,
    ) -> Poll<R> {
        struct Restore(Option<Arc<Alarm>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                let _inner = CURRENT.replace(self.0.take());
            }
        }

        if Self::behind(cx.waker()).is_some() {
            // The watch around this one sees all that this one would, and the caller's guards too.
            return poll(cx);
        }
        let alarm = self.0.get_or_insert_with(|| {
            let task = Mutex::new(Waker::noop().clone());
            Arc::new(Alarm { task, was_woken: false.into(), is_stalled: false.into() })
        });
        alarm.task.lock().unwrap_or_else(PoisonError::into_inner).clone_from(cx.waker());
        alarm.was_woken.store(false, SeqCst);
        let result = {
            let _outer = Restore(CURRENT.replace(Some(alarm.clone())));
            poll(&mut Context::from_waker(&alarm.clone().into()))
        };
        // In this order, because a clone that wakes sets the flag before it is dropped.
        let has_clones = Arc::strong_count(alarm) > 1;
        fence(SeqCst);
        alarm.is_stalled.store(!has_clones && !alarm.was_woken.load(SeqCst), SeqCst);
        result
    }

    /// The task's own waker, if `waker` is the current watch's.
    pub(super) fn behind(waker: &Waker) -> Option<Waker> {
        let is_alarm = |alarm: &Arc<Alarm>| Arc::as_ptr(alarm).cast() == waker.data();
        with_current(|alarm| is_alarm(alarm).then(|| alarm.task())).flatten()
    }

    /// Whether the future that is being polled was waiting for nothing but its own guards.
    pub(super) fn is_stalled() -> bool {
        with_current(|alarm| alarm.is_stalled.load(SeqCst)).unwrap_or(false)
    }
}

pin_project! {
    #[doc(hidden)]
    pub struct Watched<F> {
        #[pin]
        future: F,
        watch: Watch,
    }
}

/// Wraps the body of an async entry that has an `own`.
#[doc(hidden)]
pub fn watch_locks<F>(future: F) -> Watched<F> {
    Watched { future, watch: Watch::default() }
}

impl<F: Future> Future for Watched<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.watch.poll(cx, |cx| this.future.poll(cx))
    }
}

impl<F> std::fmt::Debug for Watched<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Watched").finish_non_exhaustive()
    }
}
