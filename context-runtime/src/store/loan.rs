//! `Ref`s that are not counted yet.
//!
//! The thread's frame keeps its values alive, so a `Ref` to one needs no count while that frame is
//! current. The thread notes the loan instead. Most `Ref`s are dropped before the frame changes,
//! and so need no atomic operation. The rest are counted then.

use std::cell::Cell;
use std::ptr::NonNull;

use super::count::Holder;
use super::node::{Header, Slot};
use super::table::hash_of;

const SLOTS: u32 = u32::BITS;

/// One loan at most for each type, or for types that share a slot.
#[repr(C)]
pub(super) struct Loans {
    /// A bit for each full slot.
    out: Cell<u32>,
    slots: [Cell<Slot>; SLOTS as usize],
}

impl Loans {
    pub(super) const fn new() -> Self {
        Self { out: Cell::new(0), slots: [const { Cell::new(None) }; SLOTS as usize] }
    }

    #[inline]
    fn slot_for<T>(&self) -> (&Cell<Slot>, u32) {
        let index = hash_of(typeid::of::<T>()) % SLOTS;
        (&self.slots[index as usize], 1 << index)
    }

    #[inline]
    pub(super) fn has_room_for<T>(&self) -> bool {
        self.slot_for::<T>().0.get().is_none()
    }

    /// # Safety
    ///
    /// There is room for a `T`, and a `Value` keeps `node` alive until the next `settle`.
    #[inline]
    pub(super) unsafe fn lend<T>(&self, node: NonNull<Header>) {
        let (slot, bit) = self.slot_for::<T>();
        slot.set(Some(node));
        self.out.set(self.out.get() ^ bit);
    }

    /// Ends a loan of `node`, if there is one. Any `Ref` to it will do for that.
    #[inline]
    pub(super) fn take_back<T>(&self, node: NonNull<Header>) -> bool {
        let (slot, bit) = self.slot_for::<T>();
        // As addresses, which takes one comparison where two `Option`s take three.
        let is_out = slot.get().map_or(0, |lent| lent.addr().get()) == node.addr().get();
        if is_out {
            slot.set(None);
            self.out.set(self.out.get() ^ bit);
        }
        is_out
    }

    /// Counts every loan. The thread does this before it gives up its frame.
    #[inline]
    pub(super) fn settle(&self) {
        if self.out.get() != 0 {
            self.count_all();
        }
    }

    /// `extern "C"` because that can't unwind, which keeps every switch of context small.
    #[cold]
    #[inline(never)]
    extern "C" fn count_all(&self) {
        let mut out = self.out.replace(0);
        while out != 0 {
            if let Some(node) = self.slots[out.trailing_zeros() as usize].take() {
                // SAFETY: a node on loan is alive (invariant 8).
                unsafe { node.as_ref() }.value_count.add(Holder::Ref);
            }
            out &= out - 1;
        }
    }
}
