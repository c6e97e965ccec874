//! Whose turn it is to have an owned value, and how long to wait for one.

use std::future::{poll_fn, Future};
use std::pin::{pin, Pin};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use async_lock::MutexGuardArc;

use super::error::{Cause, Site};
use super::stalls::{Position, Watch};

/// How often a waiter looks for a deadlock. It does not look at once, because a guard that seems to
/// be its caller's may be on its way to another task.
const LOOK_EVERY: Duration = Duration::from_millis(250);

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One queue of locks. A value has one level, and each savepoint adds another inside it. The
/// savepoint holds the turn on the outer level from start to end, which keeps other code out, and
/// the code inside the savepoint queues on the inner level.
#[derive(Default)]
pub(super) struct Level {
    turns: Arc<async_lock::Mutex<()>>,
    holder: Mutex<Option<(Site, Position)>>,
    /// The guard has been used away from where it was taken, so its position says nothing.
    has_moved: AtomicBool,
    /// For a savepoint: the level around it, and where it was set.
    pub(super) outer: Option<(Arc<Level>, Site)>,
    /// Set when a savepoint ends: whether its writes were kept or rolled back.
    pub(super) is_kept: OnceLock<bool>,
}

/// The right to the value. It is apart from the value because a waiter may be given its turn and
/// never be polled again, and that must not keep the owner from dropping the value.
pub(super) struct Turn {
    level: Arc<Level>,
    position: Position,
    _exclusive: MutexGuardArc<()>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Waiter {
    Async,
    #[cfg(not(target_family = "wasm"))]
    Blocking,
}

impl Level {
    pub(super) fn inside(outer: Arc<Self>, site: Site) -> Self {
        Self { outer: Some((outer, site)), ..Self::default() }
    }

    pub(super) fn is_undone(&self) -> bool {
        self.is_kept.get() == Some(&false)
            || self.outer.as_ref().is_some_and(|(outer, _)| outer.is_undone())
    }

    /// Waits for a turn, and fails if one guard stays out for `limit`. The wait starts again
    /// whenever `times_lent` grows, so a long queue that moves is no failure.
    pub(super) async fn turn(
        self: &Arc<Self>,
        site: Site,
        waiter: Waiter,
        limit: Duration,
        times_lent: impl Fn() -> Result<u64, Cause>,
    ) -> Result<Turn, Cause> {
        let mut seen = times_lent()?;
        if let Some(exclusive) = self.turns.try_lock_arc() {
            return Ok(self.start(site, exclusive));
        }
        let (mut acquire, mut waited) = (pin!(self.turns.lock_arc()), Duration::ZERO);
        loop {
            let pause = LOOK_EVERY.min(limit);
            if let Some(exclusive) = self.wait(acquire.as_mut(), pause).await {
                return Ok(self.start(site, exclusive));
            }
            let now = times_lent()?;
            if now != seen {
                (seen, waited) = (now, Duration::ZERO);
                continue;
            }
            waited += pause;
            let holder = lock(&self.holder).map_or(site, |(holder, _)| holder);
            if self.is_deadlocked(waiter) {
                return Err(Cause::HeldByCaller(holder));
            }
            if waited >= limit {
                return Err(Cause::HeldTooLong(holder, limit));
            }
        }
    }

    /// Gives `None` if `pause` passes first.
    async fn wait<F: Future>(
        &self,
        mut acquire: Pin<&mut F>,
        pause: Duration,
    ) -> Option<F::Output> {
        let mut pause = pin!(sleep(pause));
        poll_fn(|cx| {
            // A `Watch` takes any clone of its waker as a sign that the future can still go on. A
            // wait for the future's own guard is no such sign, so it uses the task's waker.
            let unwatched = self.is_held_here().then(|| Watch::behind(cx.waker())).flatten();
            let cx = &mut Context::from_waker(unwatched.as_ref().unwrap_or(cx.waker()));
            match acquire.as_mut().poll(cx) {
                Poll::Ready(exclusive) => Poll::Ready(Some(exclusive)),
                Poll::Pending => pause.as_mut().poll(cx).map(|()| None),
            }
        })
        .await
    }

    fn is_held_here(&self) -> bool {
        let holder = *lock(&self.holder);
        !self.has_moved.load(Relaxed) && holder.is_some_and(|(_, at)| at == Position::here())
    }

    /// A holder in the same task can't go on while the thread is blocked, or if nothing will wake it.
    fn is_deadlocked(&self, waiter: Waiter) -> bool {
        self.is_held_here() && (waiter != Waiter::Async || Watch::is_stalled())
    }

    fn start(self: &Arc<Self>, site: Site, exclusive: MutexGuardArc<()>) -> Turn {
        let position = Position::here();
        self.has_moved.store(false, Relaxed);
        *lock(&self.holder) = Some((site, position));
        Turn { level: self.clone(), position, _exclusive: exclusive }
    }
}

impl Turn {
    /// Returns whether the guard is being used away from where it was taken.
    pub(super) fn note_use(&self) -> bool {
        let has_moved = Position::here() != self.position;
        if has_moved {
            self.level.has_moved.store(true, Relaxed);
        }
        has_moved
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *lock(&self.level.holder) = None;
    }
}

/// Works under any executor. wasm has no thread for the timer, so there it never ends.
pub(super) async fn sleep(time: Duration) {
    match cfg!(target_family = "wasm") {
        true => std::future::pending().await,
        false => futures_timer::Delay::new(time).await,
    }
}
