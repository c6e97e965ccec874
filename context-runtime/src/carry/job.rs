//! Closures that inherit their spawner's context, on a thread or in a pool.

use std::cell::RefCell;

use super::snapshot::{current_values, Entered, Snapshot};
use crate::scope::{Rank, TaskId, Work};

/// The context that a job takes along.
#[derive(Clone, Debug)]
pub struct Inheritance {
    snapshot: Snapshot,
    rank: Rank,
    /// rayon runs one request's job in the middle of another's. A scope that is open around such a
    /// job is there by chance, so the job keeps its own context.
    is_for_rayon: bool,
}

impl Inheritance {
    /// For a function named like `spawn`, which may be the user's own and open a scope for the job.
    #[inline]
    pub fn now() -> Self {
        mark!(takes_snapshot);
        Self { snapshot: Snapshot::current(), rank: Rank::inherited(), is_for_rayon: false }
    }

    #[inline]
    pub fn for_rayon() -> Self {
        mark!(takes_snapshot);
        Self { is_for_rayon: true, ..Self::now() }
    }

    /// The first statement of the job.
    #[inline]
    pub fn enter(&self) -> Entered {
        mark!(enters_inherited);
        let task = TaskId::current();
        match self.rank.gives_way_to(Work::Job, task).filter(|_| !self.is_for_rayon) {
            Some(outer) => Entered::new(&current_values(), task, outer),
            None => Entered::new(&self.snapshot, task, self.rank),
        }
    }

    #[inline]
    pub fn run<R>(&self, job: impl FnOnce() -> R) -> R {
        let _entered = self.enter();
        job()
    }
}

// A closure drops what it owns after its body has ended, in the order in which it names them. So a
// job names an `EnterOnDrop` first and a `LeaveOnDrop` last, and the rest is dropped in its context.

thread_local!(static DROPPING: RefCell<Vec<Entered>> = const { RefCell::new(Vec::new()) });

#[derive(Clone, Debug)]
pub struct EnterOnDrop(pub Inheritance);

#[derive(Clone, Debug)]
pub struct LeaveOnDrop;

impl EnterOnDrop {
    #[inline]
    pub fn enter(&self) -> Entered {
        mark!(enters_inherited);
        self.0.enter()
    }
}

impl Drop for EnterOnDrop {
    fn drop(&mut self) {
        mark!(enters_inherited);
        let entered = self.0.enter();
        // While the thread ends there is no list, and the scope is left at once.
        let _ = DROPPING.try_with(|open| open.borrow_mut().push(entered));
    }
}

impl Drop for LeaveOnDrop {
    fn drop(&mut self) {
        mark!(restores);
        let _entered = DROPPING.try_with(|open| open.borrow_mut().pop());
    }
}

/// A function or closure that was made elsewhere, for a closure that calls it to own.
///
/// It has no destructor of its own, so `call` can be moved out if it is an `FnOnce`.
#[derive(Clone, Debug)]
pub struct Job<F> {
    context: EnterOnDrop,
    pub call: F,
    _leave: LeaveOnDrop,
}

impl<F> Job<F> {
    #[inline]
    pub fn new(inheritance: Inheritance, call: F) -> Self {
        Self { context: EnterOnDrop(inheritance), call, _leave: LeaveOnDrop }
    }

    #[inline]
    pub fn enter(&self) -> Entered {
        mark!(enters_inherited);
        self.context.enter()
    }
}
