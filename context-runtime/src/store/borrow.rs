//! A borrow of one of the current frame's values, which may last across an `.await`.
//!
//! Taking one has a short path and a long one, and each has its own way back. The short path then
//! meets no call, so a function that only reads saves no register and its count folds away.

use std::any::TypeId;
use std::mem::ManuallyDrop;

use super::frame::{lend_frame_with, Frame};
use super::node::value_of;
use super::thread::this_thread;

/// A `Frame`, and perhaps which path it came by.
#[derive(Default)]
pub(crate) struct Borrow<P: Path> {
    frame: ManuallyDrop<Frame>,
    came_by: P,
}

/// Whether a borrow notes its path. In a future the note would be stored, and cost more than it saves.
pub trait Path: Copy + Default {
    const SHORT: Self;

    fn may_be_short(self) -> bool;
}

impl Path for bool {
    const SHORT: Self = true;

    #[inline]
    fn may_be_short(self) -> bool {
        self
    }
}

impl Path for () {
    const SHORT: Self = ();

    #[inline]
    fn may_be_short(self) -> bool {
        true
    }
}

/// What a read gives if the frame has no `T`. A closure could not track its caller.
pub(crate) trait Fallback<'a, T: 'a> {
    type Found: From<&'a T>;

    #[track_caller]
    fn fall_back(self) -> Self::Found;
}

impl<P: Path> Borrow<P> {
    /// Generated code fills each borrow once. A second time would leak the first frame, and spares
    /// every read a check for it.
    #[inline(always)]
    fn fill(&mut self, frame: Frame, came_by: P) {
        (self.frame, self.came_by) = (ManuallyDrop::new(frame), came_by);
    }

    /// Holds the current frame, and borrows its `T`.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn current_or<'a, T: 'static, F: Fallback<'a, T>>(
        &'a mut self,
        fallback: F,
    ) -> F::Found {
        /// # Safety
        ///
        /// The caller keeps the count that it is given for `'a`.
        #[cold]
        #[inline(never)]
        #[track_caller]
        unsafe fn search<'a, T: 'static, F: Fallback<'a, T>>(fallback: F) -> (Frame, F::Found) {
            let frame = Frame::current();
            let found = match frame.find(TypeId::of::<T>()) {
                // SAFETY: the node holds a `T`, and the frame keeps it alive.
                Some(node) => unsafe { value_of::<T>(node) }.into(),
                None => fallback.fall_back(),
            };
            (frame, found)
        }

        // SAFETY: the node holds a `T`, and `self` keeps the count while it is borrowed.
        unsafe {
            if let Some((frame, found)) = lend_frame_with(TypeId::of::<T>()) {
                self.fill(Frame::adopt(Some(frame)), P::SHORT);
                return value_of::<T>(found).into();
            }
            let (frame, found) = search(fallback);
            self.fill(frame, P::default());
            found
        }
    }
}

impl<P: Path> Drop for Borrow<P> {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn give_back(_: Frame) {}

        let (thread, Some(node)) = (this_thread(), self.frame.node()) else { return };
        if self.came_by.may_be_short() && thread.has(node) {
            thread.spare.set(thread.spare.get() + 1);
        } else {
            // SAFETY: the frame is not used again.
            give_back(unsafe { ManuallyDrop::take(&mut self.frame) });
        }
    }
}
