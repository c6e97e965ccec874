//! What is current on this thread.
//!
//! The thread holds spare counts of its frame and lends them out, so a snapshot and its drop need
//! no atomic operation and threads that share a frame do not contend for it.

use std::any::TypeId;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{self, NonNull};

use super::frame::{acquire, peek, release, Frame};
use super::loan::Loans;
use super::node::{Header, Slot};

/// How many spare counts a lease takes at a time.
pub(super) const BATCH: u64 = if cfg!(context_loom) { 2 } else { 256 };

/// It has no destructor, so it can still be used from other thread-locals' destructors.
///
/// The fields of its lease are kept apart. Side by side they are read with one wide load, which
/// stalls on the narrow stores before it.
#[repr(C)]
pub(super) struct Thread {
    pub(super) frame: Cell<Slot>,
    pub(super) loans: Loans,
    pub(super) spare: Cell<u64>,
}

impl Thread {
    #[inline]
    pub(super) fn has(&self, node: NonNull<Header>) -> bool {
        // As addresses, which takes one comparison where two `Option`s take three.
        self.frame.get().map_or(ptr::null_mut(), NonNull::as_ptr) == node.as_ptr()
    }

    const fn new() -> Self {
        Self { frame: Cell::new(None), loans: Loans::new(), spare: Cell::new(0) }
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

impl Frame {
    #[inline]
    pub(crate) fn current() -> Self {
        let thread = this_thread();
        match thread.spare.get().checked_sub(1) {
            Some(spare) => {
                thread.spare.set(spare);
                // SAFETY: spare counts imply a frame, and this one was the thread's to lend.
                unsafe { Self::adopt(Some(thread.frame.get().unwrap_unchecked())) }
            }
            None if thread.frame.get().is_none() => Self::EMPTY,
            // SAFETY: that count is the caller's.
            None => unsafe { Self::adopt(take_batch().map(NonNull::cast)) },
        }
    }
}

/// A count of the current frame, and its node of that type, if it has one and a count to spare.
#[inline]
pub(super) fn lend_frame_with(type_id: TypeId) -> Option<(NonNull<Header>, NonNull<Header>)> {
    let thread = this_thread();
    let spare = thread.spare.get().checked_sub(1)?;
    // SAFETY: spare counts imply a frame, which they keep alive.
    let (frame, found) = unsafe {
        let frame = thread.frame.get().unwrap_unchecked();
        (frame, peek(frame, type_id)?)
    };
    thread.spare.set(spare);
    Some((frame, found))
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
    // SAFETY: `node` is the thread's frame, of which the thread holds a count (invariant 5).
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
