//! Closures that are given to a pool, whose threads run one job in the middle of another.
//!
//! A job keeps its own context whatever scope it is run in. But the attribute knows most pools only
//! by name, and a `spawn` or `install` may as well be the user's own wrapper, which must win. So a
//! call with such a name makes an *offer*, which lets a scope that this very call opens cover the
//! job. The first job to start withdraws the offer, so a sibling that it steals finds none.

use std::cell::Cell;
use std::ops::Deref;

use crate::context::{Restored, Winner};
use crate::executor::may_steal_jobs;
use crate::locals::{Entered, Locals};
use crate::place::Place;
use crate::raw::{covering, Capture, Floor, Frame};

thread_local!(static OFFER: Cell<Offer> = const { Cell::new(Offer::None) });

/// Who may cover a job that was made in the place named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Offer {
    None,
    /// An entry that is handed the job.
    ToEntry(Place),
    /// Any scope that is open around it.
    ToScopes(Place),
}

impl Offer {
    /// For work that is handed over now: the offer that should stand while that work is run.
    #[inline]
    pub(crate) fn for_handed_work() -> Self {
        match OFFER.get() {
            Self::None => Self::None,
            Self::ToEntry(place) | Self::ToScopes(place) => Self::ToScopes(place),
        }
    }

    #[inline]
    pub(crate) fn make(self) -> Offered {
        Offered { previous: OFFER.replace(self) }
    }

    /// Whether a scope may cover `job`, and does.
    #[inline]
    pub(crate) fn is_taken_for(job: &Capture) -> bool {
        OFFER.get() == Self::ToScopes(job.place)
            && !job.is_current()
            && covering(job.place).is_some()
    }

    /// For the rest of the poll or call for which it was made.
    pub(crate) fn withdraw() {
        OFFER.set(Self::None);
    }
}

/// Keeps an offer standing for the length of one call.
#[derive(Debug)]
pub struct Offered {
    previous: Offer,
}

impl Offered {
    #[inline]
    pub fn to_entry() -> Self {
        Offer::ToEntry(Place::current()).make()
    }

    /// For a plain entry that calls its closure in place, and so needs no wrapper to win over it.
    #[inline]
    pub fn to_this_entry() -> Self {
        Offer::for_handed_work().make()
    }

    /// For a call in which nothing but jobs can open a scope, should it be a pool's after all.
    #[inline]
    pub fn to_scopes() -> Self {
        Offer::ToScopes(Place::current()).make()
    }
}

impl Drop for Offered {
    #[inline]
    fn drop(&mut self) {
        OFFER.set(self.previous);
    }
}

/// Puts the thread back as it was when a job's body ends.
#[derive(Debug)]
pub struct InJob {
    _floor: Option<Floor>,
    _restored: Restored,
    _withdrawn: Offered,
}

impl Capture {
    /// The first statement of a closure that is certainly a job, or that the user pinned.
    #[inline]
    pub fn enter_job(&self) -> InJob {
        mark!(enters_job);
        let winner = if self.is_current() { Winner::Current } else { Winner::Own };
        InJob {
            _floor: Some(Floor::raise()),
            _restored: self.switch_for(winner),
            _withdrawn: Offer::None.make(),
        }
    }

    /// The same, for one that is given to a function named like `spawn`.
    #[inline]
    pub fn enter_spawned(&self) -> InJob {
        mark!(enters);
        if !Offer::is_taken_for(self) {
            return self.enter_job();
        }
        self.enter_as_closure()
    }

    /// The same, for one that is given to a function named like rayon's `install` or `join`.
    #[inline]
    pub fn enter_pooled(&self) -> InJob {
        mark!(enters);
        if may_steal_jobs() {
            return self.enter_spawned();
        }
        self.enter_as_closure()
    }

    /// The same, around a function with no context of its own that is given to one named like
    /// `spawn`. It may be a hook after all, so it keeps the context of a request that calls it.
    #[inline]
    pub fn enter_inherited(&self) -> Option<InJob> {
        mark!(enters);
        let is_idle = Frame::current().is_empty() || Place::current().is_main();
        (is_idle || may_steal_jobs()).then(|| self.enter_spawned())
    }

    #[inline]
    fn enter_as_closure(&self) -> InJob {
        InJob { _floor: None, _restored: self.enter(), _withdrawn: Offer::None.make() }
    }
}

/// The capture of a closure that is given to a pool, with the thread-locals that go along.
#[derive(Clone, Debug)]
pub struct JobCapture {
    capture: Capture,
    pub(crate) locals: Locals,
}

// Each of these is `Capture`'s method of the same name, with the thread-locals around it.
impl JobCapture {
    #[inline]
    pub fn now() -> Self {
        mark!(captures);
        Self { capture: Capture::now(), locals: Locals::capture() }
    }

    #[inline]
    pub fn enter_job(&self) -> (Entered, InJob) {
        mark!(enters_job);
        (self.locals.enter(), self.capture.enter_job())
    }

    #[inline]
    pub fn enter_spawned(&self) -> (Entered, InJob) {
        mark!(enters);
        (self.locals.enter(), self.capture.enter_spawned())
    }

    /// The callee may be no pool at all. Called in place, the closure keeps its caller's.
    #[inline]
    pub fn enter_pooled(&self) -> (Entered, InJob) {
        mark!(enters);
        let is_in_place =
            || !may_steal_jobs() && (self.is_current() || covering(self.place).is_some());
        let locals =
            if self.locals.is_none() || is_in_place() { None } else { self.locals.enter() };
        (locals, self.capture.enter_pooled())
    }

    #[inline]
    pub fn enter_inherited(&self) -> Option<(Entered, InJob)> {
        mark!(enters);
        self.capture.enter_inherited().map(|in_job| (self.locals.enter(), in_job))
    }
}

impl Deref for JobCapture {
    type Target = Capture;

    #[inline]
    fn deref(&self) -> &Capture {
        &self.capture
    }
}
