//! The explicit scopes that are open on this thread's stack, innermost first.
//!
//! This list is how a scope wins over what a future or closure captured: each link names the place
//! that its scope was made in, and a capture from such a place is *covered*.

use std::cell::Cell;
use std::marker::PhantomPinned;
use std::pin::Pin;
use std::ptr;

use super::thread::{this_thread, Place};

/// What a scope does to the context that it covers. Later variants prevail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    /// Keeps every type.
    Extends,
    /// Hides types, although the compiler may have proved them for the covered code.
    Isolates,
    /// The user chose another context outright.
    Replaces,
}

#[derive(Debug)]
pub(crate) struct Link {
    /// The scope's own place. While another one is current, the list does not apply.
    place: Cell<Place>,
    covers: Place,
    outer: Cell<*const Link>,
    effect: Effect,
    listed: Cell<bool>,
    _pinned: PhantomPinned,
}

impl Link {
    #[inline]
    pub(crate) fn new(place: Place, covers: Place, effect: Effect) -> Self {
        Self {
            place: Cell::new(place),
            covers,
            outer: Cell::new(ptr::null()),
            effect,
            listed: Cell::new(false),
            _pinned: PhantomPinned,
        }
    }

    #[inline]
    pub(crate) fn push(self: Pin<&Self>) {
        assert!(!self.listed.replace(true), "a scope is entered only once");
        self.outer.set(this_thread().link.replace(self.get_ref()));
    }

    /// Tells the innermost scope that its frame has changed, and with it its place.
    #[inline]
    pub(crate) fn move_innermost(place: Place) {
        // SAFETY: invariant 6.
        if let Some(link) = unsafe { innermost().as_ref() } {
            link.place.set(place);
        }
    }

    /// Generated code always leaves in order. This keeps other uses of hidden items sound.
    #[cold]
    fn leave_out_of_order(&self) {
        let mut next = innermost();
        // SAFETY: invariant 6. A link is not `Send`, so this is the list that it joined.
        while let Some(link) = unsafe { next.as_ref() } {
            next = link.outer.get();
            if ptr::eq(next, self) {
                return link.outer.set(self.outer.get());
            }
        }
    }
}

impl Drop for Link {
    #[inline]
    fn drop(&mut self) {
        if ptr::eq(innermost(), self) {
            this_thread().link.set(self.outer.get());
        } else {
            self.leave_out_of_order();
        }
    }
}

#[inline]
fn innermost() -> *const Link {
    this_thread().link.get()
}

/// The effect of the open scopes on what was captured in `place`, if they cover it.
///
/// The current scope covers the place it was made in, and so on through each of those makers that
/// is still open. Other scopes on the stack are there by chance, and may be another request's.
#[inline]
pub(crate) fn covering(place: Place) -> Option<Effect> {
    // SAFETY: invariant 6. No user code runs during the walk, so no link can leave.
    let mut link = unsafe { innermost().as_ref() }?;
    let mut maker = Place::current();
    if link.place.get() != maker {
        return None;
    }
    let mut effect = Effect::Extends;
    loop {
        if link.place.get() == maker {
            effect = effect.max(link.effect);
            maker = link.covers;
            if maker == place {
                return Some(effect);
            }
        }
        // SAFETY: as above.
        link = unsafe { link.outer.get().as_ref() }?;
    }
}
