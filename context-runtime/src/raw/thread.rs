//! What is current on this thread.
//!
//! The thread holds spare counts of its frame and lends them out, so a capture and its drop need
//! no atomic operation and threads that share a frame do not contend for it.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::frame::{acquire, release, Frame};
use super::link::Link;
use super::node::{Header, Slot};

/// How many spare counts a state takes at a time.
const BATCH: u64 = if cfg!(context_loom) { 2 } else { 256 };

/// How many place numbers a thread takes at a time.
const PLACES_PER_BLOCK: u64 = 1 << 20;

/// It has no destructor, so it can still be used from other thread-locals' destructors.
#[repr(C)]
pub(super) struct Thread {
    frame: Cell<Slot>,
    place: Cell<Place>,
    pub(super) link: Cell<*const Link>,
    spare: Cell<u64>,
    next_place: Cell<u64>,
}

impl Thread {
    const fn new() -> Self {
        Self {
            frame: Cell::new(None),
            place: Cell::new(Place::ROOT),
            link: Cell::new(ptr::null()),
            spare: Cell::new(0),
            next_place: Cell::new(0),
        }
    }
}

#[cfg(not(context_loom))]
thread_local!(pub(super) static THREAD: Thread = const { Thread::new() });
#[cfg(context_loom)]
loom::thread_local!(pub(super) static THREAD: Thread = Thread::new());

/// Names one opening of a scope. Numbers are never reused.
///
/// A frame can't serve as that name: one snapshot can be entered twice, every `detached` call has
/// the same empty frame, and a freed frame's address comes back for another request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place(u64);

impl Place {
    /// Outside every scope.
    pub(crate) const ROOT: Self = Self(0);

    #[inline]
    pub(crate) fn current() -> Self {
        THREAD.with(|thread| thread.place.get())
    }

    const MARK: u64 = 1 << 63;

    /// Lets a saved place carry one bit, where there is no room for a flag.
    pub(crate) fn marked(self) -> Self {
        Self(self.0 | Self::MARK)
    }

    pub(crate) fn unmarked(self) -> Option<Self> {
        (self.0 & Self::MARK != 0).then_some(Self(self.0 & !Self::MARK))
    }

    #[inline]
    pub(crate) fn fresh() -> Self {
        #[cold]
        fn next_block() -> u64 {
            static NEXT: AtomicU64 = AtomicU64::new(PLACES_PER_BLOCK);
            NEXT.fetch_add(PLACES_PER_BLOCK, Relaxed)
        }

        let mut number = THREAD.with(|thread| thread.next_place.get());
        if number % PLACES_PER_BLOCK == 0 {
            number = next_block();
        }
        THREAD.with(|thread| thread.next_place.set(number + 1));
        Self(number)
    }
}

impl Frame {
    #[inline]
    pub(crate) fn current() -> Self {
        let (node, mut spare) = THREAD.with(|thread| (thread.frame.get(), thread.spare.get()));
        if spare == 0 {
            let Some(node) = node else { return Self::EMPTY };
            // SAFETY: the thread holds a count.
            unsafe { acquire(node, BATCH) };
            spare = BATCH;
        }
        THREAD.with(|thread| thread.spare.set(spare - 1));
        // SAFETY: the count was the thread's to lend, and spare counts imply a frame.
        unsafe { Self::adopt(Some(node.unwrap_unchecked())) }
    }
}

#[inline]
pub(super) fn is_current(node: NonNull<Header>) -> bool {
    THREAD.with(|thread| thread.frame.get() == Some(node))
}

/// # Safety
///
/// The caller gives up `counts` frame counts of `node`.
#[inline]
pub(super) unsafe fn give_back(node: NonNull<Header>, counts: u64) {
    if is_current(node) {
        THREAD.with(|thread| thread.spare.set(thread.spare.get() + counts));
    } else {
        // SAFETY: the caller's promise.
        unsafe { release(node, counts) }
    }
}

/// What a scope puts on the thread: a frame, its place, and counts to lend.
#[repr(C)]
pub(crate) struct State {
    node: Slot,
    pub(crate) place: Place,
    spare: u64,
}

// SAFETY: it is some number of `Frame`s.
unsafe impl Send for State {}
// SAFETY: as above.
unsafe impl Sync for State {}

impl State {
    pub(crate) const ROOT: Self = Self { node: None, place: Place::ROOT, spare: 0 };

    #[inline]
    pub(crate) fn new(frame: Frame, place: Place) -> Self {
        Self { node: frame.into_node(), place, spare: 0 }
    }

    /// Like `new`, for a frame that was just built: while nobody shares it, spare counts are free.
    #[inline]
    pub(crate) fn with_spares(frame: Frame, place: Place) -> Self {
        let mut state = Self::new(frame, place);
        if let Some(node) = state.node {
            // SAFETY: `state` holds a count.
            let count = unsafe { &node.as_ref().frame_count };
            if count.load(Acquire) == 1 {
                count.store(1 + BATCH, Relaxed);
                state.spare = BATCH;
            }
        }
        state
    }

    pub(crate) fn frame(&self) -> Frame {
        // SAFETY: `self` holds a count, which this borrows and does not drop.
        Frame::clone(&ManuallyDrop::new(unsafe { Frame::adopt(self.node) }))
    }

    #[inline]
    pub(crate) fn into_frame(self) -> Frame {
        let state = ManuallyDrop::new(self);
        // SAFETY: the spare counts are given up, and the last count goes to the frame.
        unsafe {
            if let (Some(node), 1..) = (state.node, state.spare) {
                give_back(node, state.spare);
            }
            Frame::adopt(state.node)
        }
    }

    /// Makes this state current, and returns the one that was.
    #[inline]
    #[must_use]
    pub(crate) fn make_current(self) -> Self {
        let state = ManuallyDrop::new(self);
        Self {
            node: THREAD.with(|thread| thread.frame.replace(state.node)),
            place: THREAD.with(|thread| thread.place.replace(state.place)),
            spare: THREAD.with(|thread| thread.spare.replace(state.spare)),
        }
    }

    /// Makes this state current for the length of `work`.
    #[inline]
    pub(crate) fn lend<R>(&mut self, work: impl FnOnce() -> R) -> R {
        struct TakeBack<'a> {
            home: &'a mut State,
            previous: ManuallyDrop<State>,
        }
        impl Drop for TakeBack<'_> {
            #[inline]
            fn drop(&mut self) {
                // SAFETY: `previous` is taken only here, and `home` was moved out of.
                unsafe {
                    let lent = ManuallyDrop::take(&mut self.previous).make_current();
                    ptr::write(self.home, lent);
                }
            }
        }

        // SAFETY: nothing can reach `self` until `TakeBack` refills it, on return or unwind.
        let previous = ManuallyDrop::new(unsafe { ptr::read(self) }.make_current());
        let _take_back = TakeBack { home: self, previous };
        work()
    }
}

impl Drop for State {
    #[inline]
    fn drop(&mut self) {
        if let Some(node) = self.node {
            // SAFETY: these are all of this state's counts.
            unsafe { give_back(node, 1 + self.spare) }
        }
    }
}
