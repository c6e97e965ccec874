//! Which scope is running on this thread, and whether it is around the code that asks.
//!
//! The thread's context is not always meant for the code that finds it there. A scope that calls
//! `block_on` runs other requests' tasks, and one that waits for rayon runs other requests' jobs.
//! So the thread also notes which tokio task opened the innermost scope, and that scope's [`Rank`].

use std::cell::Cell;
use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::store::{Frame, Lease};

/// Tells tokio's tasks apart. All code outside them has one id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskId(#[cfg(feature = "tokio")] Option<tokio::task::Id>);

impl TaskId {
    const OUTSIDE: Self = Self(
        #[cfg(feature = "tokio")]
        None,
    );

    #[inline]
    pub(crate) fn current() -> Self {
        Self(
            #[cfg(feature = "tokio")]
            tokio::task::try_id(),
        )
    }
}

/// When a context was made, counted in spawns, and whether the user chose it or it was inherited.
///
/// A function named `spawn` may be an executor's, or the user's own `spawn_as(tenant, work)`. So
/// work that inherits must tell a scope that was put around it from one that was there already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank(NonZeroU64);

/// Twice the number of spawns so far. The lowest bit of a rank is set if the user chose the scope.
static CLOCK: AtomicU64 = AtomicU64::new(2);

/// What was spawned.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Work {
    Future,
    Job,
}

impl Rank {
    const NO_SCOPE: Self = Self(NonZeroU64::new(2).unwrap());

    /// For an entry, a `scope` or a snapshot that starts now.
    #[inline]
    pub(crate) fn chosen() -> Self {
        Self(NonZeroU64::MIN | CLOCK.load(Relaxed))
    }

    /// For the context that spawned work takes along. It comes after every rank so far.
    #[inline]
    pub(crate) fn inherited() -> Self {
        NonZeroU64::new(CLOCK.fetch_add(2, Relaxed) + 2).map_or(Self::NO_SCOPE, Self)
    }

    /// Decides whether spawned work, which has this rank, *gives way*: whether it sees the scope
    /// that is running it in place of its spawner's context. If so, returns that scope's rank.
    ///
    /// Only a scope of the same task can win. One that began after the spawn always does, since a
    /// helper such as `spawn_as(tenant, work)` must have put it there. An earlier one wins if the
    /// user chose it, as for a worker with an entry of its own. The exception is a future outside
    /// tokio's tasks, where an earlier scope is just the code that drives the executor.
    #[inline]
    pub(crate) fn gives_way_to(self, work: Work, task: TaskId) -> Option<Self> {
        let Innermost { task: opened_by, rank } = INNERMOST.get();
        let is_chosen = rank.0.get() & 1 == 1;
        let is_workers = is_chosen && (work == Work::Job || task != TaskId::OUTSIDE);
        (opened_by == task && (rank.0 > self.0 || is_workers)).then_some(rank)
    }
}

#[derive(Clone, Copy, Debug)]
struct Innermost {
    task: TaskId,
    rank: Rank,
}

thread_local! {
    static INNERMOST: Cell<Innermost> =
        const { Cell::new(Innermost { task: TaskId::OUTSIDE, rank: Rank::NO_SCOPE }) };
}

/// The values that a new scope of `task` starts from: the thread's, unless another task's scope
/// put them there.
#[inline]
pub(crate) fn around(task: TaskId) -> Frame {
    if INNERMOST.get().task == task {
        Frame::current()
    } else {
        Frame::EMPTY
    }
}

/// Notes a scope as the innermost, until it is dropped.
#[derive(Debug)]
struct Noted(Innermost);

impl Noted {
    #[inline]
    fn new(task: TaskId, rank: Rank) -> Self {
        Self(INNERMOST.replace(Innermost { task, rank }))
    }
}

impl Drop for Noted {
    #[inline]
    fn drop(&mut self) {
        INNERMOST.set(self.0);
    }
}

/// Lends `context` to the thread for one poll or call. What `work` installs stays in `context`.
#[inline]
pub(crate) fn run<R>(context: &mut Lease, task: TaskId, rank: Rank, work: impl FnOnce() -> R) -> R {
    let _noted = Noted::new(task, rank);
    context.lend(work)
}

/// A scope that lasts until this is dropped, for a body that must stay where the user wrote it.
#[derive(Debug)]
pub struct Open {
    // In this order, so that the values' destructors find the outer scope whole.
    _noted: Noted,
    _outer: SwitchBack,
    /// Held across an `.await`, it would show its values to other tasks.
    not_send: PhantomData<*const ()>,
}

#[derive(Debug)]
struct SwitchBack(Lease);

impl Open {
    #[inline]
    pub(crate) fn new(frame: Frame, task: TaskId, rank: Rank) -> Self {
        let _outer = SwitchBack(Lease::new(frame).make_current());
        Self { _noted: Noted::new(task, rank), _outer, not_send: PhantomData }
    }
}

impl Drop for SwitchBack {
    #[inline]
    fn drop(&mut self) {
        drop(std::mem::replace(&mut self.0, Lease::new(Frame::EMPTY)).make_current());
    }
}

#[cfg(context_check)]
impl Drop for Open {
    fn drop(&mut self) {
        mark!(restores);
    }
}
