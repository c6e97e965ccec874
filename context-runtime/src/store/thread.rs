//! What is current on this thread.
//!
//! The thread holds spare counts of its frame and lends them out, so a snapshot and its drop need
//! no atomic operation and threads that share a frame do not contend for it.

use std::cell::Cell;
use std::ptr::{self, NonNull};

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
