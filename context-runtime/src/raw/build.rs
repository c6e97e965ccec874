//! Making a frame out of others.

use std::any::TypeId;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::frame::{Filler, Frame};
use super::node::{allocate, Header};
use super::table::{capacity_for, Table, SMALL};
use super::value::Value;
use crate::deadline::Deadline;

impl Frame {
    /// This frame with `value` added. A value that it shadows is not kept alive.
    #[inline]
    pub(crate) fn with<T: Send + Sync + 'static>(self, value: T) -> Self {
        if self.is_empty() {
            // SAFETY: the node has one frame count.
            return unsafe { Self::adopt(Some(allocate(value, 0, 1))) };
        }
        self.extend(value)
    }

    #[inline(never)]
    fn extend<T: Send + Sync + 'static>(self, value: T) -> Self {
        if self.contains(TypeId::of::<T>()) {
            return self.shadow(value);
        }
        // SAFETY: `self` has values, and no `T`. The node has one frame count.
        unsafe { Self::adopt(Some(self.into_parent_of(value, 1))) }
    }

    #[inline(never)]
    fn shadow<T: Send + Sync + 'static>(self, mut value: T) -> Self {
        if let Some(deadline) = (&mut value as &mut dyn std::any::Any).downcast_mut::<Deadline>() {
            deadline.shorten_to(self.get());
        }
        let others = || self.values().filter(|other| other.type_id() != TypeId::of::<T>());
        let extended = match self.len() {
            1 => Self::EMPTY.with(value),
            // SAFETY: that many types, each once.
            len => unsafe { Self::owning(value, others(), len) },
        };
        // Were it dropped on return, a destructor's panic would leak the new frame.
        drop(self);
        extended
    }

    /// One count on `self` stands in for a count on each of its values. Each link of such a chain
    /// adds a type, but for a filler, which never follows another. So a chain is short.
    ///
    /// # Safety
    ///
    /// `self` has values, and no `T`.
    #[inline(always)]
    pub(super) unsafe fn into_parent_of<T: Send + Sync + 'static>(
        self,
        value: T,
        frame_counts: u64,
    ) -> NonNull<Header> {
        // SAFETY: the node is new, and has room. Its parent keeps each copied slot alive. A table
        // never has more slots than its length calls for, so a small one's parent has no more.
        unsafe {
            let is_small = |table: &Table| capacity_for(table.head().as_ref().len as usize + 1) == SMALL;
            let node = match self.table().filter(is_small) {
                Some(inherited) => {
                    let node = allocate(value, SMALL, frame_counts);
                    Table::of_unchecked(node).copy_from(inherited, SMALL);
                    node
                }
                None => {
                    let node = allocate(value, capacity_for(self.len() + 1), frame_counts);
                    self.copy_to(Table::of_unchecked(node));
                    node
                }
            };
            insert_own::<T>(node);
            Table::of_unchecked(node).head().as_mut().parent = self.into_node();
            node
        }
    }

    /// # Safety
    ///
    /// `table` is new, and has room.
    #[inline(never)]
    unsafe fn copy_to(&self, table: Table) {
        // SAFETY: the caller's promise, and `self` keeps its own table alive.
        unsafe {
            let capacity = table.slots().len();
            if let Some(own) = self.table().filter(|own| own.slots().len() == capacity) {
                return table.copy_from(own, capacity);
            }
            table.clear();
            self.values().for_each(|value| table.insert(value.node(), value.type_id()));
        }
    }

    /// A frame of values that live elsewhere. Of two with one type, the first is kept.
    pub(crate) fn gather<'a>(values: impl Iterator<Item = &'a Value>) -> Self {
        let mut distinct: Vec<&Value> = Vec::new();
        for value in values {
            if distinct.iter().all(|first| first.type_id() != value.type_id()) {
                distinct.push(value);
            }
        }
        if distinct.is_empty() {
            return Self::EMPTY;
        }
        // SAFETY: that many types, each once. No frame lists a filler among its values.
        unsafe { Self::owning(Filler, distinct.iter().copied(), distinct.len()) }
    }

    /// What `gather` makes of `value` and then this frame's values.
    pub(crate) fn with_shared(self, value: &Value) -> Self {
        if self.find(value.type_id()) != Some(value.node()) {
            return Self::gather([value].into_iter().chain(self.values()));
        }
        if self.newest().is_none() {
            return self;
        }
        // SAFETY: `self` has values, of which a filler is never one. The node has one frame count.
        unsafe { Self::adopt(Some(self.into_parent_of(Filler, 1))) }
    }

    /// A frame of `own`, with a count on each of `others`.
    ///
    /// # Safety
    ///
    /// They have `len` values between them, each of another type. A filler does not count.
    unsafe fn owning<'a, T: Send + Sync + 'static>(
        own: T,
        others: impl Iterator<Item = &'a Value>,
        len: usize,
    ) -> Self {
        // SAFETY: the node is new, and has room. The table takes each clone's count.
        unsafe {
            let node = allocate(own, capacity_for(len), 1);
            let table = Table::of_unchecked(node);
            table.clear();
            for value in others {
                table.insert(ManuallyDrop::new(value.clone()).node(), value.type_id());
            }
            insert_own::<T>(node);
            Self::adopt(Some(node))
        }
    }
}

/// # Safety
///
/// `node` holds a `T`, and is not shared yet. Its table has room, and no `T`.
#[inline(always)]
unsafe fn insert_own<T: 'static>(node: NonNull<Header>) {
    if TypeId::of::<T>() != TypeId::of::<Filler>() {
        // SAFETY: the caller's promise.
        unsafe { Table::of_unchecked(node).insert(node, TypeId::of::<T>()) }
    }
}
