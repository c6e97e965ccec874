//! What is current on this thread.
//!
//! The thread holds spare counts of its frame and lends them out, so a capture and its drop need
//! no atomic operation and threads that share a frame do not contend for it.

use std::cell::Cell;
use std::ffi::c_void;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::frame::{acquire, release, Frame};
use super::link::Link;
use super::node::{allocate, Header, Slot};

/// How many spare counts a state takes at a time.
const BATCH: u64 = if cfg!(context_loom) { 2 } else { 256 };

/// How many place numbers a thread takes at a time.
const PLACES_PER_BLOCK: u64 = 1 << 20;

/// It has no destructor, so it can still be used from other thread-locals' destructors.
///
/// The fields of a `State` are kept apart. Side by side they are read with one wide load, which
/// stalls on the narrow stores before it.
#[repr(C)]
pub(super) struct Thread {
    frame: Cell<Slot>,
    pub(super) link: Cell<*const Link>,
    place: Cell<Place>,
    next_place: Cell<u64>,
    spare: Cell<u64>,
}

impl Thread {
    #[inline]
    pub(super) fn has(&self, node: NonNull<Header>) -> bool {
        // As addresses, which takes one comparison where two `Option`s take three.
        self.frame.get().map_or(ptr::null_mut(), NonNull::as_ptr) == node.as_ptr()
    }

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
thread_local!(static THREAD: Thread = const { Thread::new() });
#[cfg(context_loom)]
loom::thread_local!(static THREAD: Thread = Thread::new());

/// For use within one function of this module, and never to be kept.
#[inline(always)]
pub(super) fn this_thread() -> &'static Thread {
    // It fails only while a target with no native thread-locals frees this one. A panic there
    // would abort too, and its path for unwinding would keep callers from being inlined.
    let thread = THREAD.try_with(ptr::from_ref).unwrap_or_else(|_| std::process::abort());
    // SAFETY: a thread-local is freed only as its thread exits, which can't happen within the
    // caller. `Thread` is not `Sync`, so the reference can't reach another thread.
    unsafe { &*thread }
}

/// Names one opening of a scope. `fresh` never repeats a number.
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
        this_thread().place.get()
    }

    const MARK: u64 = 1 << 63;

    /// Lets a saved place carry one bit, where there is no room for a flag.
    #[inline]
    pub(crate) fn marked(self) -> Self {
        Self(self.0 | Self::MARK)
    }

    /// Where this scope runs code from `captured`. It must be the same at every poll, so it is a
    /// hash, in a range that `fresh` never reaches.
    pub(crate) fn merged_with(self, captured: Self) -> Self {
        let mut hasher = DefaultHasher::new();
        (self.0, captured.0).hash(&mut hasher);
        Self(hasher.finish() >> 2 | Self::MARK >> 1)
    }

    #[inline]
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

        let thread = this_thread();
        let mut number = thread.next_place.get();
        if number % PLACES_PER_BLOCK == 0 {
            number = next_block();
        }
        thread.next_place.set(number + 1);
        Self(number)
    }
}

impl Frame {
    #[inline]
    pub(crate) fn current() -> Self {
        match Self::lent_if(|_| true) {
            // SAFETY: the count was the thread's to lend.
            node @ Some(_) => unsafe { Self::adopt(node) },
            None if this_thread().frame.get().is_none() => Self::EMPTY,
            // SAFETY: that count is the caller's.
            None => unsafe { Self::adopt(take_batch().map(NonNull::cast)) },
        }
    }

    /// Gives this count to the thread, if that is in `place` and has this frame. The frame is then
    /// empty.
    #[inline]
    pub(crate) fn give_back_in(&mut self, place: Place) -> bool {
        let thread = this_thread();
        let is_current =
            thread.place.get() == place && self.node().is_some_and(|node| thread.has(node));
        if is_current {
            let _count = std::mem::take(self).into_node();
            thread.spare.set(thread.spare.get() + 1);
        }
        is_current
    }

    /// A count of the current frame, if the thread has one to spare and the node passes `test`.
    #[inline]
    pub(super) fn lent_if(test: impl FnOnce(&Header) -> bool) -> Option<NonNull<Header>> {
        let thread = this_thread();
        let (node, spare) = (thread.frame.get(), thread.spare.get());
        let spare = spare.checked_sub(1)?;
        // SAFETY: spare counts imply a frame, which they keep alive. `test` only reads the header.
        let node = unsafe { Some(node.unwrap_unchecked()).filter(|node| test(node.as_ref())) }?;
        thread.spare.set(spare);
        Some(node)
    }
}

/// Gives the thread spare counts of its frame, and the caller one more.
///
/// `extern "C"` because that can't unwind. With a path for unwinding, a future that is being
/// wrapped would be built on the stack and then copied whole.
#[cold]
#[inline(never)]
extern "C" fn take_batch() -> Option<NonNull<c_void>> {
    let thread = this_thread();
    let node = thread.frame.get()?;
    // SAFETY: the thread holds a count.
    unsafe { acquire(node, BATCH) };
    thread.spare.set(thread.spare.get() + BATCH - 1);
    Some(node.cast())
}

/// # Safety
///
/// The caller gives up `counts` frame counts of `node`.
#[inline]
pub(super) unsafe fn give_back(node: NonNull<Header>, counts: u64) {
    let thread = this_thread();
    if thread.has(node) {
        thread.spare.set(thread.spare.get() + counts);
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

    /// The current frame with `value` added, in a place of its own.
    #[inline(always)]
    pub(crate) fn current_with<T: Send + Sync + 'static>(value: T) -> Self {
        let place = Place::fresh();
        if this_thread().frame.get().is_none() {
            return Self { node: Some(allocate(value, 0, 1 + BATCH)), place, spare: BATCH };
        }
        Self::extending_current(value, place)
    }

    #[inline(never)]
    fn extending_current<T: Send + Sync + 'static>(value: T, place: Place) -> Self {
        Self::with_spares(Frame::current().with(value), place)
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
        let thread = this_thread();
        let state = ManuallyDrop::new(self);
        Self {
            node: thread.frame.replace(state.node),
            place: thread.place.replace(state.place),
            spare: thread.spare.replace(state.spare),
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
