//! Making a frame out of others.

use std::any::TypeId;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Acquire;

use super::count::Holder;
use super::frame::{Filler, Frame};
use super::node::{allocate, Header, Slot, SMALL};
use super::table::{capacity_for, Table, MOST_IN_SMALL};
use super::value::Value;

/// Where a type that a frame lacks will go in the table of that frame's child.
pub(super) enum Room {
    /// The frame has a small table, which the child copies. The slot is this far from its head.
    InCopy(isize),
    Anywhere,
}

impl Room {
    /// `None` if the frame has a `T`.
    ///
    /// # Safety
    ///
    /// The caller holds a frame count of `frame`.
    #[inline(always)]
    pub(super) unsafe fn for_type<T: 'static>(frame: NonNull<Header>) -> Option<Self> {
        // SAFETY: the count keeps the table alive. Its length says if it is small (invariant 3).
        unsafe {
            let Some(table) = Table::of(frame) else {
                return (frame.as_ref().type_id != TypeId::of::<T>()).then_some(Self::Anywhere);
            };
            let (slot, None) = table.search(TypeId::of::<T>()) else { return None };
            Some(match (table.head().as_ref().len as usize) < MOST_IN_SMALL {
                true => Self::InCopy(slot.byte_offset_from(table.head())),
                false => Self::Anywhere,
            })
        }
    }

    /// A child of `parent`. Its one count on the parent stands in for a count on each value. Each
    /// link of such a chain adds a type, so a chain is short.
    ///
    /// # Safety
    ///
    /// This is room for a `T` in `parent`, which has values.
    #[inline(always)]
    pub(super) unsafe fn fill<T: Send + Sync + 'static>(
        self,
        parent: Frame,
        value: T,
        frame_counts: u64,
    ) -> NonNull<Header> {
        #[inline(never)]
        unsafe fn anywhere<T: Send + Sync + 'static>(
            parent: Frame,
            value: T,
            frame_counts: u64,
        ) -> NonNull<Header> {
            // SAFETY: the node is new, and has room. Its parent keeps each copied slot alive.
            unsafe {
                let node = allocate(value, capacity_for(parent.len() + 1), frame_counts);
                let table = Table::of_unchecked(node);
                parent.copy_to(table);
                table.insert(node, TypeId::of::<T>());
                table.head().as_mut().parent = parent.into_node();
                node
            }
        }

        // SAFETY: as in `anywhere`. Both tables are small, so the slot is the same in each.
        unsafe {
            let Self::InCopy(slot) = self else { return anywhere(parent, value, frame_counts) };
            debug_assert_eq!(parent.values().count(), parent.len());
            let parent = parent.into_node();
            let node = allocate(value, SMALL, frame_counts);
            let table = Table::of_unchecked(node);
            table.copy_from(Table::of_unchecked(parent.unwrap_unchecked()), SMALL);
            table.head().byte_offset(slot).cast().write(Some(node));
            let head = table.head().as_mut();
            (head.parent, head.len) = (parent, head.len + 1);
            node
        }
    }
}

impl Frame {
    /// This frame with `value` added. A value that it shadows is not kept alive.
    #[inline]
    pub(crate) fn with<T: Send + Sync + 'static>(self, value: T) -> Self {
        match self.node() {
            // SAFETY: the node has one frame count.
            None => unsafe { Self::adopt(Some(allocate(value, 0, 1))) },
            Some(_) => self.extend(value),
        }
    }

    #[inline(never)]
    fn extend<T: Send + Sync + 'static>(self, value: T) -> Self {
        // SAFETY: the room is this frame's, and the new node has one frame count.
        unsafe {
            match self.node().and_then(|node| Room::for_type::<T>(node)) {
                Some(room) => Self::adopt(Some(room.fill(self, value, 1))),
                None => self.shadow(value),
            }
        }
    }

    #[inline(never)]
    fn shadow<T: Send + Sync + 'static>(self, value: T) -> Self {
        let replaced = self.replacing(value);
        // Were it dropped on return, a destructor's panic would leak the new frame.
        drop(self);
        replaced
    }

    /// A copy with `value` in the place of this frame's `T`. It has a count on each other value and
    /// none on this frame, which would keep the old `T` alive.
    ///
    /// # Panics
    ///
    /// If the frame has no `T`.
    #[inline]
    pub(crate) fn replacing<T: Send + Sync + 'static>(&self, value: T) -> Self {
        const HAS_ONE: &str = "the frame has a value to replace";
        let Some(table) = self.table() else {
            assert!(self.contains(TypeId::of::<T>()), "{HAS_ONE}");
            return Self::EMPTY.with(value);
        };
        // SAFETY: `self` keeps its table and the nodes in it alive.
        unsafe {
            let (slot, replaced) = table.search(TypeId::of::<T>());
            assert!(replaced.is_some(), "{HAS_ONE}");
            // With a constant capacity, the usual table is copied and counted without a loop.
            Self::adopt(Some(match table.slots().len() {
                SMALL => copy_replacing(table, SMALL, slot, value),
                capacity => copy_replacing(table, capacity, slot, value),
            }))
        }
    }

    /// # Safety
    ///
    /// `table` is not shared, and has room.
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

    /// A frame of just `value`, with room for the values that `over` will put beneath it.
    #[inline]
    pub(crate) fn with_room<T: Send + Sync + 'static>(value: T) -> Self {
        // SAFETY: the node is new, has one frame count, and its cleared table has room.
        unsafe {
            let node = allocate(value, SMALL, 1);
            let table = Table::of_unchecked(node);
            table.clear();
            table.insert(node, TypeId::of::<T>());
            Self::adopt(Some(node))
        }
    }

    /// Makes a frame from `with_room` a child of `parent`, with no allocation. Gives `parent` back
    /// if the frame is shared, or `parent` has its type or too many others.
    pub(crate) fn over(&mut self, parent: Self) -> Result<(), Self> {
        let (Some(own), Some(table)) = (self.newest(), self.table()) else { return Err(parent) };
        let is_alone = self.len() == 1 && own.header().frame_count.load(Acquire) == 1;
        if !is_alone || parent.len() >= MOST_IN_SMALL || parent.contains(own.type_id()) {
            return Err(parent);
        }
        // SAFETY: only a frame count lets anyone read the table, and `self` is the only one
        // (invariant 4). With one value it is small, and owns neither a parent nor another value.
        // It takes over the count of `parent`, which keeps each copied slot alive.
        unsafe {
            parent.copy_to(table);
            table.insert(own.node(), own.type_id());
            table.head().as_mut().parent = parent.into_node();
        }
        Ok(())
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
        unsafe { Self::sharing(distinct.iter().copied(), distinct.len()) }
    }

    /// This frame with a value added that lives elsewhere. One that it shadows is not kept alive.
    pub(crate) fn with_shared(self, value: &Value) -> Self {
        let known = self.find(value.type_id());
        if known == Some(value.node()) {
            return self;
        }
        let others = self.values().filter(|other| other.type_id() != value.type_id());
        let len = self.len() + usize::from(known.is_none());
        // SAFETY: that many types, each once.
        let both = unsafe { Self::sharing(others.chain([value]), len) };
        // As in `shadow`.
        drop(self);
        both
    }

    /// A frame with a count on each of `values`, and only a filler of its own.
    ///
    /// # Safety
    ///
    /// There are `len` values, each of another type.
    unsafe fn sharing<'a>(values: impl Iterator<Item = &'a Value>, len: usize) -> Self {
        // SAFETY: the node is new, and has room. The table takes each clone's count.
        unsafe {
            let node = allocate(Filler, capacity_for(len), 1);
            let table = Table::of_unchecked(node);
            table.clear();
            for value in values {
                table.insert(ManuallyDrop::new(value.clone()).node(), value.type_id());
            }
            Self::adopt(Some(node))
        }
    }
}

/// A node with one frame count, whose table is `table` with itself in the place of `slot`.
///
/// # Safety
///
/// `table` is alive and has `capacity` slots, of which `slot` holds a `T`.
#[inline(always)]
unsafe fn copy_replacing<T: Send + Sync + 'static>(
    table: Table,
    capacity: usize,
    slot: NonNull<Slot>,
    value: T,
) -> NonNull<Header> {
    // SAFETY: the copy has the same capacity, so each slot is the same distance from its head. It
    // has no parent, and is given a `Value` for each slot but its own (invariant 3).
    unsafe {
        let node = allocate(value, capacity, 1);
        let copy = Table::of_unchecked(node);
        copy.copy_from(table, capacity);
        let own = copy.head().byte_offset(slot.byte_offset_from(table.head())).cast::<Slot>();
        own.write(None);
        for other in copy.slots_of(capacity).as_ref().iter().flatten() {
            other.as_ref().value_count.add(Holder::Value);
        }
        own.write(Some(node));
        node
    }
}
