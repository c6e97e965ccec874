//! How a frame is put on the thread, and taken off again.

use std::mem::{self, ManuallyDrop};
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::build::Room;
use super::frame::{give_back, release, Frame};
use super::node::allocate;
use super::thread::{this_thread, BATCH};

/// A frame with spare counts, which the thread lends to reads and snapshots. A scope keeps its
/// lease between polls, so that resuming it needs no atomics.
#[derive(Debug)]
pub struct Lease {
    frame: ManuallyDrop<Frame>,
    spare: u64,
}

impl Lease {
    #[inline]
    pub(crate) fn new(frame: Frame) -> Self {
        Self { frame: ManuallyDrop::new(frame), spare: 0 }
    }

    /// For a frame that was just built. While nobody shares it, spare counts are free.
    #[inline]
    pub(crate) fn fresh(frame: Frame) -> Self {
        let mut lease = Self::new(frame);
        if let Some(node) = lease.frame.node() {
            // SAFETY: `lease` holds a count, so the node is alive.
            let count = unsafe { &node.as_ref().frame_count };
            // Nobody can add a count between the load and the store if ours is the only one.
            if count.load(Acquire) == 1 {
                count.store(1 + BATCH, Relaxed);
                lease.spare = BATCH;
            }
        }
        lease
    }

    /// Adds `value` to the thread's own frame, unless it would shadow another.
    /// The thread's count of the old frame passes to the new one, which saves two atomic operations.
    /// In exchange, the allocator sees no context while it makes that one node.
    #[inline(always)]
    pub(crate) fn add_to_current<T: Send + Sync + 'static>(value: T) -> Result<(), T> {
        let thread = this_thread();
        let node = match thread.frame.get() {
            // SAFETY: a node with no table.
            None => unsafe { allocate(value, 0, 1 + BATCH) },
            // SAFETY: the thread holds a count of its frame. It gives up them all before anything
            // else can run, such as the allocator.
            Some(parent) => unsafe {
                let Some(room) = Room::for_type::<T>(parent) else { return Err(value) };
                thread.loans.settle();
                thread.frame.set(None);
                if let spare @ 1.. = thread.spare.replace(0) {
                    release(parent, spare);
                }
                room.fill(Frame::adopt(Some(parent)), value, 1 + BATCH)
            },
        };
        // SAFETY: the node starts with one count for the frame, and the rest are the spare ones.
        let frame = ManuallyDrop::new(unsafe { Frame::adopt(Some(node)) });
        drop(Self { frame, spare: BATCH }.make_current());
        Ok(())
    }

    /// Takes the frame out, and leaves the empty one.
    #[inline]
    pub(crate) fn take(&mut self) -> Frame {
        if let (Some(node), spare @ 1..) = (self.frame.node(), mem::take(&mut self.spare)) {
            // SAFETY: the lease no longer has these counts.
            unsafe { give_back(node, spare) };
        }
        mem::take(&mut self.frame)
    }

    /// Makes this lease the thread's, and returns the one that was.
    #[inline(always)]
    #[must_use]
    pub(crate) fn make_current(self) -> Self {
        this_thread().loans.settle();
        // SAFETY: there are no loans.
        unsafe { self.swap_with_thread() }
    }

    /// # Safety
    ///
    /// The frame that is returned stays alive until the thread's loans are settled.
    #[inline]
    #[must_use]
    unsafe fn swap_with_thread(self) -> Self {
        let (thread, lease) = (this_thread(), ManuallyDrop::new(self));
        // SAFETY: the thread gives up its count, and takes over those of `lease`.
        let frame = unsafe { Frame::adopt(thread.frame.replace(lease.frame.node())) };
        Self { frame: ManuallyDrop::new(frame), spare: thread.spare.replace(lease.spare) }
    }

    /// Makes this lease the thread's for the length of `work`.
    #[inline]
    pub(crate) fn lend<R>(&mut self, work: impl FnOnce() -> R) -> R {
        struct TakeBack<'a>(&'a mut Lease);
        impl Drop for TakeBack<'_> {
            #[inline]
            fn drop(&mut self) {
                // SAFETY: the lease is read and then written over, with no unwinding between.
                unsafe { ptr::write(self.0, ptr::read(self.0).make_current()) }
            }
        }

        // SAFETY: as above. `self` keeps the previous frame until `TakeBack` settles the loans.
        unsafe { ptr::write(self, ptr::read(self).swap_with_thread()) };
        let _take_back = TakeBack(self);
        work()
    }
}

// There is no `DerefMut`: another frame would be taken for the owner of the spare counts.
impl Lease {
    /// A clone of the frame, which takes no atomic operation if there is a count to spare.
    #[inline]
    pub(crate) fn share(&mut self) -> Frame {
        let Some(spare) = self.spare.checked_sub(1) else { return Frame::clone(&self.frame) };
        self.spare = spare;
        // SAFETY: the new frame takes over one of this lease's spare counts of the node.
        unsafe { Frame::adopt(self.frame.node()) }
    }
}

impl Deref for Lease {
    type Target = Frame;

    #[inline]
    fn deref(&self) -> &Frame {
        &self.frame
    }
}

impl Drop for Lease {
    #[inline]
    fn drop(&mut self) {
        if let Some(node) = self.frame.node() {
            // SAFETY: these are all of the lease's counts, and its frame is not dropped again.
            unsafe { give_back(node, 1 + self.spare) }
        }
    }
}
