//! The scopes that are open on this thread's stack, innermost first.
//!
//! This list is how a scope wins over what a future or closure captured. Each link names the place
//! that its scope was made in, and a capture from such a place is *covered*.

use std::cell::Cell;
use std::marker::PhantomPinned;
use std::pin::{pin, Pin};
use std::ptr;

use super::thread::this_thread;
use crate::executor::TaskId;
use crate::place::Place;

/// What a scope does to the context that it covers. Along a chain of scopes, later variants prevail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Keeps every type.
    Extends,
    /// Hides types, although the compiler may have proved them for the covered code.
    Isolates,
    /// The user chose another context outright.
    Replaces,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Covers {
    /// The place that a scope was made in, and through it whatever that place's link covers.
    Maker(Place, Effect),
    /// Where handed work may come from. Those places' links may be on another thread, or gone.
    Handed(Reach),
}

#[derive(Debug)]
pub(crate) struct Link {
    /// The scope's own place. While another one is current, the list does not apply.
    place: Cell<Place>,
    covers: Covers,
    /// An executor that runs inside the scope polls other tasks, which the scope must not cover.
    task: TaskId,
    outer: Cell<*const Link>,
    _pinned: PhantomPinned,
}

/// The `outer` of a link that has not joined a list. No link has an odd address.
const UNLISTED: *const Link = ptr::without_provenance(1);

impl Link {
    #[inline]
    pub(crate) fn new(place: Place, covers: Covers) -> Self {
        Self {
            task: TaskId::current(),
            place: Cell::new(place),
            covers,
            outer: Cell::new(UNLISTED),
            _pinned: PhantomPinned,
        }
    }

    /// Lists this link until it is dropped.
    #[inline]
    pub(crate) fn push(self: Pin<&Self>) {
        assert!(self.outer.get() == UNLISTED, "a scope is entered only once");
        self.outer.set(this_thread().link.replace(self.get_ref()));
    }

    /// Lists a link for the length of `work`.
    #[inline]
    pub(crate) fn around<R>(place: Place, covers: Covers, work: impl FnOnce() -> R) -> R {
        let link = pin!(Self::new(place, covers));
        link.as_ref().push();
        work()
    }

    /// Whether the running task has a scope open.
    pub(crate) fn is_any_open_in_this_task() -> bool {
        let task = TaskId::current();
        // SAFETY: a listed link is alive (invariant 6), and nothing runs while it is borrowed.
        unsafe { innermost().as_ref() }.is_some_and(|link| link.task == task)
    }

    /// Where the innermost scope was made.
    #[inline]
    pub(crate) fn innermost_maker() -> Option<Place> {
        // SAFETY: a listed link is alive (invariant 6), and nothing runs while it is borrowed.
        match unsafe { innermost().as_ref() }?.covers {
            Covers::Maker(place, _) => Some(place),
            Covers::Handed(_) => None,
        }
    }

    /// Tells the innermost scope that its frame has changed, and with it its place. Returns
    /// whether that scope is the current one; if not, it stays where it is.
    #[inline]
    pub(crate) fn move_current(to: Place) -> bool {
        // SAFETY: a listed link is alive (invariant 6), and nothing runs while it is borrowed.
        let link = unsafe { innermost().as_ref() };
        let current = link.filter(|link| link.place.get() == Place::current());
        current.inspect(|link| link.place.set(to)).is_some()
    }

    /// Generated code always leaves in order. This keeps hidden items and stackful coroutines sound.
    #[cold]
    fn leave_out_of_order(&self) {
        let mut next = innermost();
        // SAFETY: listed links are alive (invariant 6). A link is not `Send`, so this is the list
        // that `self` joined, and once the loop has ended nothing points to `self`.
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

/// Hides the scopes that are open now from `covering`, for as long as it lives. A pool's job has
/// one, so that it runs the same on the thread that submitted it as on any other.
#[derive(Debug)]
pub(crate) struct Floor {
    previous: *const Link,
}

impl Floor {
    #[inline]
    pub(crate) fn raise() -> Self {
        Self { previous: this_thread().floor.replace(innermost()) }
    }
}

impl Drop for Floor {
    #[inline]
    fn drop(&mut self) {
        this_thread().floor.set(self.previous);
    }
}

/// The effect of the open scopes on what was captured in `place`, if they cover it.
#[inline]
pub(crate) fn covering(place: Place) -> Option<Effect> {
    // SAFETY: the closure only compares places, and so drops no link.
    unsafe { find_covered(|covered, _| covered == place) }
}

/// Shows `is_wanted` each place that is covered, until it says yes, and returns the effect there.
///
/// The current scope covers the place it was made in, and so on through each of those makers that
/// is still open. Other scopes on the stack are there by chance, and may be another request's.
///
/// # Safety
///
/// `is_wanted` drops no link.
#[inline]
unsafe fn find_covered(mut is_wanted: impl FnMut(Place, Effect) -> bool) -> Option<Effect> {
    let floor = this_thread().floor.get();
    // SAFETY: listed links are alive (invariant 6), and by the caller's promise none leaves.
    let follow = |link: *const Link| unsafe { link.as_ref() }.filter(|_| link != floor);

    let (mut maker, mut effect) = (Place::current(), Effect::Extends);
    let task = TaskId::current();
    let mut link = follow(innermost())?;
    if link.place.get() != maker || link.task != task {
        return None;
    }
    loop {
        let is_makers = link.place.get() == maker;
        match &link.covers {
            Covers::Maker(made_in, own) if is_makers => {
                (maker, effect) = (*made_in, effect.max(*own));
                if is_wanted(maker, effect) {
                    return Some(effect);
                }
            }
            Covers::Maker(..) => {}
            // If this is the maker's link, all of its places count. Otherwise the maker may be one
            // of them, as when the handed work is a scope, and then those beyond it count.
            Covers::Handed(reach) => {
                let beyond = reach.iter().skip_while(|(place, _)| !is_makers && *place != maker);
                for (place, own) in beyond {
                    if is_wanted(place, effect.max(own)) {
                        return Some(effect.max(own));
                    }
                }
            }
        }
        link = follow(link.outer.get())?;
    }
}

/// A copy of what was covered at some moment, nearest place first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    places: [Option<Place>; Self::LIMIT],
    effects: [Effect; Self::LIMIT],
}

impl Reach {
    /// Without a limit, work that hands on new work for ever would remember every round.
    const LIMIT: usize = 8;

    /// The current place, and those that it covers.
    pub(crate) fn current() -> Self {
        let mut reach =
            Self { places: [None; Self::LIMIT], effects: [Effect::Extends; Self::LIMIT] };
        reach.add(Place::current(), Effect::Extends);
        // SAFETY: `add` only writes to `reach`.
        unsafe { find_covered(|place, effect| !reach.add(place, effect)) };
        reach
    }

    /// Returns whether there was room.
    fn add(&mut self, place: Place, effect: Effect) -> bool {
        let index = self.places.iter().position(|listed| listed.is_none_or(|it| it == place));
        if let Some(free) = index.filter(|index| self.places[*index].is_none()) {
            (self.places[free], self.effects[free]) = (Some(place), effect);
        }
        index.is_some()
    }

    /// The same places, as seen from a scope that has `effect` on them all.
    pub(crate) fn through(self, effect: Effect) -> Self {
        Self { effects: self.effects.map(|own| own.max(effect)), ..self }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Place, Effect)> + '_ {
        self.places.iter().map_while(|place| *place).zip(self.effects)
    }
}
