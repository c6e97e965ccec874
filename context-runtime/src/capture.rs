//! The context that a closure or future remembers, and how it is put back.

use std::fmt;
use std::marker::PhantomData;
use std::mem;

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
fn switch_to_merged(frame: Frame) -> State {
    let place = Place::fresh();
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
            Resolved::Merged(frame) => Some(switch_to_merged(frame)),
        }
    }

    #[inline]
    fn switch_to(&self, frame: Frame) -> State {
        State::new(frame, self.place).make_current()
    }

    /// `enter` for a sole owner, which lends its own count to the thread and so needs no atomics.
    #[inline]
    pub(crate) fn lend(&mut self) -> Lent<'_> {
        let previous = if self.is_current() { None } else { self.lend_elsewhere() };
        Lent { capture: self, previous }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn lend_elsewhere(&mut self) -> Option<State> {
        match resolve(&self.frame, self.place) {
            Resolved::Current => None,
            Resolved::Own => {
                let frame = mem::take(&mut self.frame);
                Some(self.switch_to(frame))
            }
            Resolved::Merged(frame) => Some(switch_to_merged(frame)),
        }
    }

    #[cold]
    #[inline(never)]
    fn take_back(&mut self, previous: State) {
        let lent = switch_back(previous);
        // After a merge this capture still has its own frame.
        if self.frame.is_empty() {
            self.frame = lent.into_frame();
        }
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").finish_non_exhaustive()
    }
}

pub(crate) struct Lent<'a> {
    capture: &'a mut Capture,
    previous: Option<State>,
}

impl Drop for Lent<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.previous.is_some() {
            if let Some(previous) = self.previous.take() {
                self.capture.take_back(previous);
            }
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
