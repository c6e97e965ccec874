//! An immutable set of values, at most one of each type.

use std::any::TypeId;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::node::{value_of, Header, Slot, SMALL};
use super::table::Table;
use super::thread::{this_thread, BATCH};
use super::value::Value;

/// The own value of a frame that only gathers values which live elsewhere.
pub(super) struct Filler;

/// One frame count of a node, or the empty context.
#[derive(Debug, Default)]
pub struct Frame(Slot);

// SAFETY: a shared node changes only in its counts, which are atomic, and any thread may read or
// drop its values (invariants 4 and 6).
unsafe impl Send for Frame {}
// SAFETY: as above.
unsafe impl Sync for Frame {}

impl Frame {
    pub(crate) const EMPTY: Self = Self(None);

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

    /// # Safety
    ///
    /// The caller gives up one frame count of `node`, if there is one.
    #[inline]
    pub(super) unsafe fn adopt(node: Slot) -> Self {
        Self(node)
    }

    #[inline]
    pub(super) fn node(&self) -> Slot {
        self.0
    }

    /// Passes this count to the caller.
    #[inline]
    pub(super) fn into_node(self) -> Slot {
        ManuallyDrop::new(self).0
    }

    /// Whether this is the thread's frame itself, and not just an equal one.
    #[inline]
    pub(crate) fn is_current(&self) -> bool {
        self.0 == this_thread().frame.get()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub(super) fn table(&self) -> Option<Table> {
        // SAFETY: `self` keeps the node alive.
        unsafe { Table::of(self.0?) }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        // SAFETY: `self` is a frame count, so the table is alive.
        let len = self.table().map(|table| unsafe { table.head().as_ref() }.len as usize);
        len.unwrap_or(usize::from(!self.is_empty()))
    }

    /// The value that was added last, unless the frame was gathered.
    #[inline]
    pub(crate) fn newest(&self) -> Option<&Value> {
        // SAFETY: `self` is a frame count, which keeps the node's own value alive (invariant 1).
        let own = unsafe { Value::borrow(self.0.as_ref()?) };
        (own.type_id() != TypeId::of::<Filler>()).then_some(own)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> + Clone {
        let slots = match self.table() {
            // SAFETY: `self` is a frame count, so the table is alive, and nothing writes to it.
            Some(table) => unsafe { table.slots().as_ref() },
            None => std::slice::from_ref(&self.0),
        };
        // SAFETY: `self` keeps each of them alive (invariant 3).
        slots.iter().flatten().map(|node| unsafe { Value::borrow(node) })
    }

    #[inline]
    pub(super) fn find(&self, type_id: TypeId) -> Slot {
        // SAFETY: `self` is a frame count.
        unsafe { find(self.0?, type_id) }
    }

    #[inline]
    pub(crate) fn get<T: 'static>(&self) -> Option<&T> {
        // SAFETY: a node that is found by `T`'s id holds a `T`, and `self` keeps it alive.
        self.find(TypeId::of::<T>()).map(|node| unsafe { value_of(node) })
    }

    #[inline]
    pub(crate) fn contains(&self, type_id: TypeId) -> bool {
        self.find(type_id).is_some()
    }
}

/// The node of that type among the values of `frame`.
///
/// # Safety
///
/// The caller holds a frame count of `frame`.
#[inline]
pub(super) unsafe fn find(frame: NonNull<Header>, type_id: TypeId) -> Slot {
    // SAFETY: the count keeps the table and its nodes alive, and it has an empty slot (invariant 3).
    unsafe {
        match Table::of(frame) {
            Some(table) => table.search(type_id).1,
            None => (frame.as_ref().type_id == type_id).then_some(frame),
        }
    }
}

/// Like `find`, but it tries only the newest value and one slot, and so may miss. With a second
/// slot, or a loop, reads are no longer inlined.
///
/// # Safety
///
/// The caller holds a frame count of `frame`.
#[inline]
pub(super) unsafe fn peek(frame: NonNull<Header>, type_id: TypeId) -> Slot {
    // SAFETY: the count keeps the table and its nodes alive.
    unsafe {
        if frame.as_ref().type_id == type_id {
            return Some(frame);
        }
        let node = Table::of(frame)?.first_tried(type_id)?;
        (node.as_ref().type_id == type_id).then_some(node)
    }
}

/// # Safety
///
/// The caller holds a frame count of `node`.
#[inline]
pub(super) unsafe fn acquire(node: NonNull<Header>, counts: u64) {
    // SAFETY: the caller's promise.
    let count = unsafe { &node.as_ref().frame_count };
    // Half the range is left for threads that race past the check, as in `Arc`.
    if count.fetch_add(counts, Relaxed) > u64::MAX / 2 {
        std::process::abort();
    }
}

/// # Safety
///
/// The caller gives up `counts` frame counts of `node`.
#[inline(never)]
pub(super) unsafe fn release(node: NonNull<Header>, counts: u64) {
    // SAFETY: the caller's counts keep the node alive until they are subtracted.
    let count = unsafe { &node.as_ref().frame_count };
    // Only a holder can add a count, so a sole holder need not write.
    if count.load(Acquire) != counts {
        if count.fetch_sub(counts, Release) != counts {
            return;
        }
        // A load in place of a fence, which ThreadSanitizer would not see.
        count.load(Acquire);
    }
    // SAFETY: those were the last counts, so what the frame owned is ours to drop.
    unsafe {
        if let Some(table) = Table::of(node) {
            // A parent that is current outlives this node, so the order of the two can't show.
            let (thread, parent) = (this_thread(), table.head().as_ref().parent);
            if !parent.is_some_and(|parent| thread.has(parent)) {
                return drop_with_table(node, table);
            }
            thread.spare.set(thread.spare.get() + 1);
        }
        drop(Value::adopt(node));
    }
}

/// # Safety
///
/// `table` is `node`'s, whose frame count has just reached zero.
#[inline(never)]
unsafe fn drop_with_table(node: NonNull<Header>, table: Table) {
    // SAFETY: nothing reads the table any more, so its parent or else its other slots are ours to
    // drop (invariant 3), and so is the `Value` that stood for the frame counts (invariant 1).
    // `_own` keeps the memory until the slots are dropped, even if a destructor panics.
    unsafe {
        let parent = Frame(table.head().as_ref().parent);
        let _own = Value::adopt(node);
        if parent.is_empty() {
            drop_others(node, table);
        }
    }
}

/// # Safety
///
/// As for `drop_with_table`, and the table has no parent.
#[inline(never)]
unsafe fn drop_others(own: NonNull<Header>, table: Table) {
    // SAFETY: the caller's promise. Each slot but the node's own is a `Value`.
    unsafe {
        table.search(own.as_ref().type_id).0.write(None);
        match table.slots() {
            // As an array, the usual table is dropped without a loop.
            slots if slots.len() == SMALL => slots.cast::<[Option<Value>; SMALL]>().drop_in_place(),
            slots => ptr::drop_in_place(slots.as_ptr() as *mut [Option<Value>]),
        }
    }
}

impl Clone for Frame {
    #[inline]
    fn clone(&self) -> Self {
        match self.0 {
            None => Self::EMPTY,
            Some(node) if this_thread().has(node) => Self::current(),
            Some(node) => {
                // SAFETY: `self` is a count.
                unsafe { acquire(node, 1) };
                Self(Some(node))
            }
        }
    }
}

impl Drop for Frame {
    #[inline]
    fn drop(&mut self) {
        if let Some(node) = self.0 {
            // SAFETY: `self` is one count.
            unsafe { give_back(node, 1) }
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
