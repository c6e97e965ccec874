//! A borrow of one of the current frame's values, which may last across an `.await`.
//!
//! Taking one has a short path and a long one, and each has its own way back. The short path then
//! meets no call, so a function that only reads saves no register and its count folds away.

use std::any::TypeId;

use super::frame::Frame;
use super::node::{value_of, Slot};
use super::thread::{lend_frame_with, this_thread};

/// A `Frame`. It is packed so that the flag shares a future's padding.
#[derive(Default)]
#[repr(C, packed)]
pub(crate) struct Hold {
    frame: Slot,
    /// It implies a frame.
    came_by_short_path: bool,
}

// SAFETY: it is a `Frame`.
unsafe impl Send for Hold {}
// SAFETY: as above.
unsafe impl Sync for Hold {}

/// What a read gives if the frame has no `T`. A closure could not track its caller.
pub(crate) trait Fallback<'a, T: 'a> {
    type Found: From<&'a T>;

    #[track_caller]
    fn fall_back(self) -> Self::Found;
}

impl Hold {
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
        unsafe fn search<'a, T: 'static, F: Fallback<'a, T>>(fallback: F) -> (Slot, F::Found) {
            let frame = Frame::current();
            let found = match frame.find(TypeId::of::<T>()) {
                // SAFETY: the node holds a `T`, and the frame keeps it alive.
                Some(node) => unsafe { value_of::<T>(node) }.into(),
                None => fallback.fall_back(),
            };
            (frame.into_node(), found)
        }

        // SAFETY: the node holds a `T`, and `self` keeps the count while it is borrowed.
        unsafe {
            if let Some((frame, found)) = lend_frame_with(TypeId::of::<T>()) {
                *self = Self { frame: Some(frame), came_by_short_path: true };
                return value_of::<T>(found).into();
            }
            let (frame, found) = search(fallback);
            *self = Self { frame, came_by_short_path: false };
            found
        }
    }
}

impl Drop for Hold {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn give_back(_: Frame) {}

        let (thread, frame) = (this_thread(), self.frame);
        // SAFETY: the flag implies a frame, and `self` is one count of it.
        unsafe {
            if self.came_by_short_path && thread.has(frame.unwrap_unchecked()) {
                thread.spare.set(thread.spare.get() + 1);
            } else if frame.is_some() {
                give_back(Frame::adopt(frame));
            }
        }
    }
}
