//! A frame's table from type to node, with open addressing.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::ptr::NonNull;

use super::node::{head_of, Header, Slot, TableHead, MAX_CAPACITY, SMALL};

pub(super) const MOST_IN_SMALL: usize = 6;

/// Larger tables are at most half full, so that a search soon meets an empty slot.
#[inline]
pub(super) fn capacity_for(len: usize) -> usize {
    assert!(len <= MAX_CAPACITY / 2, "a program has fewer types");
    if len <= MOST_IN_SMALL {
        SMALL
    } else {
        (2 * len).next_power_of_two()
    }
}

/// A `TypeId` is a hash already, so this folds to a constant.
#[inline]
pub(super) fn hash_of(type_id: TypeId) -> u32 {
    struct Identity(u64);
    impl Hasher for Identity {
        #[inline]
        fn write(&mut self, bytes: &[u8]) {
            for &byte in bytes {
                self.0 = self.0.rotate_left(8) ^ u64::from(byte);
            }
        }
        #[inline]
        fn write_u64(&mut self, bits: u64) {
            self.0 ^= bits;
        }
        #[inline]
        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut hasher = Identity(0);
    type_id.hash(&mut hasher);
    // With its top bits set, an index still fits an instruction once it is scaled.
    hasher.finish() as u32 | !(MAX_CAPACITY as u32 - 1)
}

/// Each method needs the table to be alive. Those that write need its node not to be shared, and
/// those that read need its slots to be written.
#[derive(Clone, Copy)]
pub(super) struct Table(NonNull<TableHead>);

impl Table {
    /// # Safety
    ///
    /// `node` is alive.
    #[inline]
    pub(super) unsafe fn of(node: NonNull<Header>) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { node.as_ref().has_table().then(|| Self::of_unchecked(node)) }
    }

    /// # Safety
    ///
    /// `node` is alive and has a table.
    #[inline]
    pub(super) unsafe fn of_unchecked(node: NonNull<Header>) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { head_of(node) })
    }

    #[inline]
    pub(super) fn head(self) -> NonNull<TableHead> {
        self.0
    }

    /// # Safety
    ///
    /// See the type.
    #[inline]
    pub(super) unsafe fn slots(self) -> NonNull<[Slot]> {
        // SAFETY: that is its capacity.
        unsafe { self.slots_of((self.0.as_ref().first_slot as isize).wrapping_neg() as usize) }
    }

    /// # Safety
    ///
    /// See the type. The table has `capacity` slots.
    #[inline(always)]
    pub(super) unsafe fn slots_of(self, capacity: usize) -> NonNull<[Slot]> {
        // SAFETY: the slots come right before the head.
        NonNull::slice_from_raw_parts(unsafe { self.0.cast().sub(capacity) }, capacity)
    }

    /// What is in the slot where a search for this type starts.
    ///
    /// # Safety
    ///
    /// See the type.
    #[inline]
    pub(super) unsafe fn first_tried(self, type_id: TypeId) -> Slot {
        // SAFETY: as in `search`.
        unsafe {
            let index = hash_of(type_id) as i32 as isize | self.0.as_ref().first_slot as isize;
            self.0.cast::<Slot>().offset(index).read()
        }
    }

    /// The slot that has this type, or else the empty one where it would go, and what is in it.
    ///
    /// # Safety
    ///
    /// See the type. The table has an empty slot, and the nodes in it are alive.
    #[inline]
    pub(super) unsafe fn search(self, type_id: TypeId) -> (NonNull<Slot>, Slot) {
        // SAFETY: with the bits of `first` set, any index is from `first` to -1.
        unsafe {
            let first = self.0.as_ref().first_slot as isize;
            let mut index = hash_of(type_id) as i32 as isize;
            loop {
                index |= first;
                let slot = self.0.cast::<Slot>().offset(index);
                match slot.read() {
                    Some(node) if node.as_ref().type_id != type_id => index += 1,
                    found => return (slot, found),
                }
            }
        }
    }

    /// # Safety
    ///
    /// See the type.
    #[inline]
    pub(super) unsafe fn clear(mut self) {
        // SAFETY: the caller's promise. Zero bytes are empty slots.
        unsafe {
            self.slots().cast::<Slot>().write_bytes(0, self.slots().len());
            self.0.as_mut().len = 0;
        }
    }

    /// # Safety
    ///
    /// See the type. Both tables have `capacity` slots.
    #[inline(always)]
    pub(super) unsafe fn copy_from(mut self, other: Self, capacity: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let first_of = |table: Self| table.0.cast::<Slot>().sub(capacity);
            first_of(self).copy_from_nonoverlapping(first_of(other), capacity);
            self.0.as_mut().len = other.0.as_ref().len;
        }
    }

    /// # Safety
    ///
    /// As for `search`. The table has a second empty slot, and no node of `type_id`, which is `node`'s.
    #[inline]
    pub(super) unsafe fn insert(mut self, node: NonNull<Header>, type_id: TypeId) {
        // SAFETY: the caller's promise.
        unsafe {
            self.search(type_id).0.write(Some(node));
            self.0.as_mut().len += 1;
        }
    }
}
