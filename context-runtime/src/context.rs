//! Which context a future or closure runs under, and the switch to it and back.

use std::fmt;
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};

use crate::place::Place;
use crate::raw::{covering, Capture, Effect, Frame, Lease, Link};
use crate::startup;

/// What code that was captured elsewhere runs under.
pub(crate) enum Winner {
    /// The context that it was made in.
    Own,
    /// The one that is on the thread.
    Current,
    /// The current values, and those of its own whose types are not among them. The compiler may
    /// have promised it those.
    Merged(Frame),
}

impl Capture {
    #[inline]
    pub fn now() -> Self {
        mark!(captures);
        Self { frame: Frame::current(), place: Place::current() }
    }

    #[inline]
    pub(crate) fn is_current(&self) -> bool {
        self.place == Place::current()
    }

    /// The values of the scope that covers this capture, for a scope that is made of it.
    #[cold]
    #[inline(never)]
    pub(crate) fn wrappers_frame(&self) -> Option<Frame> {
        match self.winner() {
            Winner::Own => None,
            Winner::Current => Some(Frame::current()),
            Winner::Merged(frame) => Some(frame),
        }
    }

    /// A future keeps its own context unless a scope covers it.
    #[inline]
    pub(crate) fn winner(&self) -> Winner {
        self.winner_unless(|_| false)
    }

    /// What no scope covers may still choose to defer to its caller, which `defers` says.
    #[inline]
    pub(crate) fn winner_unless(&self, defers: impl FnOnce(Place) -> bool) -> Winner {
        match covering(self.place) {
            Some(Effect::Extends | Effect::Replaces) => Winner::Current,
            Some(Effect::Isolates) => self.beneath_current(),
            None if defers(self.place) => self.beneath_current(),
            None => Winner::Own,
        }
    }

    #[cold]
    pub(crate) fn beneath_current(&self) -> Winner {
        let current = Frame::current();
        if current.has_every_type_of(&self.frame) {
            return Winner::Current;
        }
        Winner::Merged(Frame::gather(current.values().chain(self.frame.values())))
    }

    /// The first statement of a closure.
    #[inline]
    pub fn enter(&self) -> Restored {
        mark!(enters);
        #[inline(never)]
        fn elsewhere(capture: &Capture) -> Restored {
            capture.switch_for(capture.winner_unless(startup::defers_to_caller))
        }

        if self.is_current() {
            Restored::NOTHING
        } else {
            elsewhere(self)
        }
    }

    /// The same, for a method of a stream that has only `&self`.
    #[cfg(feature = "futures")]
    pub(crate) fn enter_as_future(&self) -> Restored {
        self.switch_for(if self.is_current() { Winner::Current } else { self.winner() })
    }

    /// What the future of an async closure captures. It defers whenever a plain closure would.
    #[inline]
    pub fn for_call(&self) -> Self {
        mark!(captures_for_call);
        if self.is_current() || covering(self.place).is_some() {
            return self.clone();
        }
        let _restored = self.enter();
        Self::now()
    }

    #[inline]
    pub(crate) fn switch_for(&self, winner: Winner) -> Restored {
        match winner {
            Winner::Own => Restored::to(Lease::new(self.frame.clone(), self.place).make_current()),
            Winner::Current => Restored::NOTHING,
            Winner::Merged(frame) => Restored::to(switch_to_merged(frame, self.place)),
        }
    }

    /// Runs one poll. The sole owner lends its own count to the thread, and so needs no atomics.
    /// `on_own` is called if the context has to be switched to this one.
    #[inline]
    pub(crate) fn lend<R>(&mut self, on_own: fn(), work: impl FnOnce() -> R) -> R {
        // Filled in place, so that the usual case neither builds nor moves a guard.
        let mut lent = Lent(ManuallyDrop::new(None));
        if !self.is_current() {
            lent.switch(self, on_own);
        }
        work()
    }

    /// Moves the frame to the thread, and returns what was there.
    #[inline]
    pub(crate) fn hand_to_thread(&mut self) -> Lease {
        Lease::new(mem::take(&mut self.frame), self.place).make_current()
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").finish_non_exhaustive()
    }
}

/// The current scope moves along to the merged frame, so that it goes on covering.
#[cold]
pub(crate) fn switch_to_merged(frame: Frame, captured: Place) -> Lease {
    let place = Place::current().merged_with(captured);
    let link_moved = Link::move_current(place);
    let mut previous = Lease::new(frame, place).make_current();
    if link_moved {
        previous.move_to(previous.place.awaiting_link());
    }
    previous
}

/// Undoes a switch, and returns the lease that it had made current.
#[inline]
pub(crate) fn switch_back(mut previous: Lease) -> Lease {
    if let Some(place) = previous.place.if_awaiting_link() {
        previous.move_to(place);
        Link::move_current(place);
    }
    previous.make_current()
}

/// A capture that is being polled away from its place, and the lease that it displaced.
struct Lent<'a>(ManuallyDrop<Option<(&'a mut Capture, Lease)>>);

impl<'a> Lent<'a> {
    #[cold]
    #[inline(never)]
    fn switch(&mut self, capture: &'a mut Capture, on_own: fn()) {
        let previous = match capture.winner() {
            Winner::Own => {
                on_own();
                capture.hand_to_thread()
            }
            Winner::Current => return,
            Winner::Merged(frame) => switch_to_merged(frame, capture.place),
        };
        *self.0 = Some((capture, previous));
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
    previous: Option<Lease>,
    not_send: PhantomData<*const ()>,
}

impl Restored {
    pub(crate) const NOTHING: Self = Self { previous: None, not_send: PhantomData };

    #[inline]
    pub(crate) fn to(previous: Lease) -> Self {
        Self { previous: Some(previous), not_send: PhantomData }
    }
}

impl Drop for Restored {
    #[inline]
    fn drop(&mut self) {
        mark!(restores);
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
