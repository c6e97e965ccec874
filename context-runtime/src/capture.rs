//! The context that a closure or future remembers, and how it is put back.

use std::fmt;
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};

use crate::raw::{covering, Effect, Frame, Link, Place, State};

/// What code that was captured elsewhere should run under.
pub(crate) enum Resolved {
    /// An open scope covers it, and wins.
    Current,
    /// Its own context.
    Own,
    /// An `isolate` entry covers it. The entry's values win, but the code keeps its other types,
    /// because the compiler has already promised them.
    Merged(Frame),
}

#[inline]
pub(crate) fn resolve(frame: &Frame, place: Place) -> Resolved {
    #[cold]
    fn merge(own: &Frame) -> Resolved {
        let current = Frame::current();
        if own.values().all(|value| current.contains(value.type_id())) {
            return Resolved::Current;
        }
        Resolved::Merged(Frame::gather(current.values().chain(own.values())))
    }

    match covering(place) {
        None => Resolved::Own,
        Some(Effect::Isolates) => merge(frame),
        Some(Effect::Extends | Effect::Replaces) => Resolved::Current,
    }
}

/// The covering scope moves along to the merged frame, so that it goes on covering.
#[cold]
fn switch_to_merged(frame: Frame, captured: Place) -> State {
    let place = Place::current().merged_with(captured);
    Link::move_innermost(place);
    let mut previous = State::new(frame, place).make_current();
    previous.place = previous.place.marked();
    previous
}

/// Undoes a switch, and returns the state that it had made current.
#[inline]
pub(crate) fn switch_back(mut previous: State) -> State {
    if let Some(place) = previous.place.unmarked() {
        previous.place = place;
        Link::move_innermost(place);
    }
    previous.make_current()
}

/// The context in which a closure or future was made.
#[derive(Clone)]
pub struct Capture {
    pub(crate) frame: Frame,
    pub(crate) place: Place,
}

impl Capture {
    #[inline]
    pub fn now() -> Self {
        Self { frame: Frame::current(), place: Place::current() }
    }

    #[inline]
    pub(crate) fn is_current(&self) -> bool {
        self.place == Place::current()
    }

    /// Restores this context, unless an open scope covers it.
    #[inline]
    pub fn enter(&self) -> Restored {
        Restored::new(if self.is_current() { None } else { self.enter_elsewhere() })
    }

    /// Restores this context whatever is open. For jobs on a pool, whose threads run one job in
    /// the middle of another.
    #[inline]
    pub fn enter_job(&self) -> Restored {
        Restored::new((!self.is_current()).then(|| self.switch_to(self.frame.clone())))
    }

    #[inline(never)]
    fn enter_elsewhere(&self) -> Option<State> {
        match resolve(&self.frame, self.place) {
            Resolved::Current => None,
            Resolved::Own => Some(self.switch_to(self.frame.clone())),
            Resolved::Merged(frame) => Some(switch_to_merged(frame, self.place)),
        }
    }

    #[inline]
    fn switch_to(&self, frame: Frame) -> State {
        State::new(frame, self.place).make_current()
    }

    /// `enter` for a sole owner, which lends its own count to the thread and so needs no atomics.
    #[inline]
    pub(crate) fn lend<R>(&mut self, work: impl FnOnce() -> R) -> R {
        // Filled in place, so that the usual case neither builds nor moves a guard.
        let mut lent = Lent(ManuallyDrop::new(None));
        if !self.is_current() {
            lent.switch(self);
        }
        work()
    }

    #[inline]
    pub(crate) fn lend_elsewhere(&mut self) -> Option<State> {
        match resolve(&self.frame, self.place) {
            Resolved::Current => None,
            Resolved::Own => {
                let frame = mem::take(&mut self.frame);
                Some(self.switch_to(frame))
            }
            Resolved::Merged(frame) => Some(switch_to_merged(frame, self.place)),
        }
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").finish_non_exhaustive()
    }
}

/// A capture whose frame is on the thread, and the state that it displaced.
struct Lent<'a>(ManuallyDrop<Option<(&'a mut Capture, State)>>);

impl<'a> Lent<'a> {
    #[cold]
    #[inline(never)]
    fn switch(&mut self, capture: &'a mut Capture) {
        *self.0 = capture.lend_elsewhere().map(|previous| (capture, previous));
    }

    #[cold]
    #[inline(never)]
    fn switch_back(&mut self) {
        let Some((capture, previous)) = self.0.take() else { return };
        let lent = switch_back(previous);
        // After a merge the capture still has its own frame.
        if capture.frame.is_empty() {
            capture.frame = lent.into_frame();
        }
    }
}

impl Drop for Lent<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.0.is_some() {
            self.switch_back();
        }
    }
}

/// Puts the previous context back when a closure's body ends.
pub struct Restored {
    previous: Option<State>,
    not_send: PhantomData<*const ()>,
}

impl Restored {
    #[inline]
    pub(crate) fn new(previous: Option<State>) -> Self {
        Self { previous, not_send: PhantomData }
    }
}

impl Drop for Restored {
    #[inline]
    fn drop(&mut self) {
        if let Some(previous) = self.previous.take() {
            drop(switch_back(previous));
        }
    }
}

impl fmt::Debug for Restored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Restored").finish_non_exhaustive()
    }
}
