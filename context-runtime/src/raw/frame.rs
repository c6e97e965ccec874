//! An immutable set of values, at most one of each type.

use std::any::TypeId;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::node::{allocate, parent_of, position, slots_of, value_of, Header, Slot, Value};
use super::thread;
use crate::deadline::Deadline;

/// The own value of a frame that only gathers values which live elsewhere.
struct Filler;

/// One frame count of a node, or the empty context.
#[derive(Debug, Default)]
pub struct Frame(Slot);

// SAFETY: a shared node changes only in its counts, which are atomic, and any thread may read or
// drop its values (invariants 4 and 7).
unsafe impl Send for Frame {}
// SAFETY: as above.
unsafe impl Sync for Frame {}

impl Frame {
    pub(crate) const EMPTY: Self = Self(None);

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

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether this frame keeps nothing alive but its own value.
    #[inline]
    pub(super) fn has_no_table(&self) -> bool {
        self.slots().is_empty()
    }

    #[inline]
    fn slots(&self) -> &[Slot] {
        // SAFETY: `self` is a frame count, so the table is alive, and nothing writes to it any more.
        self.0.map_or(&[], |node| unsafe { slots_of(node).as_ref() })
    }

    /// The value that was added last, unless the frame was gathered.
    #[inline]
    pub(crate) fn newest(&self) -> Option<&Value> {
        // SAFETY: `self` is a frame count, which keeps the node's own value alive (invariant 1).
        let own = unsafe { Value::borrow(self.0.as_ref()?) };
        (own.type_id() != TypeId::of::<Filler>()).then_some(own)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> + Clone {
        // SAFETY: the table or its parent keeps each slot alive while `self` lives (invariant 3).
        let inherited = self.slots().iter().flatten().map(|node| unsafe { Value::borrow(node) });
        self.newest().into_iter().chain(inherited)
    }

    #[inline]
    pub(super) fn find(&self, type_id: TypeId) -> Slot {
        let node = self.0?;
        // SAFETY: `self` keeps the node and its slots alive. A table that has slots has an empty
        // one (invariant 3), so `position` ends, and it returns an index into them.
        unsafe {
            if node.as_ref().type_id == type_id {
                return Some(node);
            }
            let slots = self.slots();
            if slots.is_empty() {
                return None;
            }
            *slots.get_unchecked(position(slots, type_id))
        }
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

    pub(crate) fn has_every_type_of(&self, other: &Self) -> bool {
        other.values().all(|value| self.contains(value.type_id()))
    }

    /// Whether the value that was added last to `ancestor` is in this frame too.
    pub(crate) fn descends_from(&self, ancestor: &Self) -> bool {
        ancestor.newest().is_some_and(|value| self.find(value.type_id()) == Some(value.node()))
    }

    /// Becomes the current frame, and borrows its `T`.
    ///
    /// The long path is one call that returns in registers, so the short one need save none.
    #[inline]
    pub(crate) fn hold_current<T: 'static>(&mut self) -> Option<&T> {
        #[cold]
        #[inline(never)]
        fn search<T: 'static>() -> (Slot, Slot) {
            let frame = Frame::current();
            let found = frame.find(TypeId::of::<T>());
            (frame.into_node(), found)
        }

        // SAFETY: the test only reads the header.
        let lent = unsafe { Self::lent_if(|node| node.type_id == TypeId::of::<T>()) };
        let (frame, found) = match lent {
            Some(node) => (Some(node), Some(node)),
            None => search::<T>(),
        };
        *self = Self(frame);
        // SAFETY: the node holds a `T`, and `self` keeps it alive.
        found.map(|node| unsafe { value_of(node) })
    }

    /// This frame with `value` added. A value that it shadows is not kept alive.
    #[inline]
    pub(crate) fn with<T: Send + Sync + 'static>(self, value: T) -> Self {
        if self.is_empty() {
            return Self(Some(allocate(value, 0, 1)));
        }
        self.extend(value)
    }

    #[inline(never)]
    fn extend<T: Send + Sync + 'static>(self, mut value: T) -> Self {
        if let Some(deadline) = (&mut value as &mut dyn std::any::Any).downcast_mut::<Deadline>() {
            deadline.shorten_to(self.get());
        }
        let type_id = TypeId::of::<T>();
        let shadows = self.contains(type_id);
        let capacity = capacity_for(self.len() - usize::from(shadows));
        let node = allocate(value, capacity, 1);
        let extended = Self(Some(node));
        if shadows {
            // SAFETY: the node is new, and its table has room for every other type in `self`.
            unsafe { self.copy_others_to(node, type_id) };
            // Were it dropped on return, a destructor's panic would leak the new frame.
            drop(self);
        } else {
            // SAFETY: as above.
            unsafe { self.become_parent_of(node) };
        }
        extended
    }

    fn len(&self) -> usize {
        self.slots().iter().flatten().count() + usize::from(self.newest().is_some())
    }

    /// # Safety
    ///
    /// `node` is not shared yet, and its table is empty and has room.
    unsafe fn copy_others_to(&self, node: NonNull<Header>, except: TypeId) {
        for value in self.values().filter(|value| value.type_id() != except) {
            // SAFETY: the caller's promise. The table takes the clone's count.
            unsafe { insert(node, &ManuallyDrop::new(value.clone())) };
        }
    }

    /// One count on `self` stands in for a count on each of its values. Each link of such a chain
    /// adds a type, so a chain is no longer than the program has types.
    ///
    /// # Safety
    ///
    /// As for `copy_others_to`. `self` has a value, and none of `node`'s type.
    unsafe fn become_parent_of(self, node: NonNull<Header>) {
        // SAFETY: the caller's promise. The parent keeps every slot alive.
        unsafe {
            let slots = slots_of(node).as_mut();
            if slots.len() == self.slots().len() {
                slots.copy_from_slice(self.slots());
                self.newest().into_iter().for_each(|value| insert(node, value));
            } else {
                self.values().for_each(|value| insert(node, value));
            }
            parent_of(node).write(self.into_node());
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
        let node = allocate(Filler, capacity_for(distinct.len()), 1);
        for value in distinct {
            // SAFETY: the node is new and has room. The table takes the clone's count.
            unsafe { insert(node, &ManuallyDrop::new(value.clone())) };
        }
        Self(Some(node))
    }
}

/// At most half full, so that a search soon meets an empty slot.
fn capacity_for(len: usize) -> u32 {
    match len {
        0 => 0,
        _ => u32::try_from((2 * len).next_power_of_two()).expect("a program has fewer types"),
    }
}

/// # Safety
///
/// `node` is not shared yet, and its table has room and no value of this type.
unsafe fn insert(node: NonNull<Header>, value: &Value) {
    // SAFETY: the caller's promise.
    unsafe {
        let slots = slots_of(node).as_mut();
        slots[position(slots, value.type_id())] = Some(value.node());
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
        if node.as_ref().capacity == 0 {
            drop(Value::adopt(node));
        } else {
            drop_with_table(node);
        }
    }
}

/// # Safety
///
/// `node` has a table, and its frame count has just reached zero.
#[inline(never)]
unsafe fn drop_with_table(node: NonNull<Header>) {
    // SAFETY: nothing reads the table any more, so its parent or else its slots are ours to drop
    // (invariant 3), and so is the value count that stood for the frame counts (invariant 1).
    // `_own` keeps the memory until the slots are dropped, even if a destructor panics.
    unsafe {
        let parent = Frame(parent_of(node).read());
        let _own = Value::adopt(node);
        if parent.is_empty() {
            ptr::drop_in_place(slots_of(node).as_ptr() as *mut [Option<Value>]);
        }
    }
}

impl Clone for Frame {
    #[inline]
    fn clone(&self) -> Self {
        match self.0 {
            None => Self::EMPTY,
            Some(node) if thread::this_thread().has(node) => Self::current(),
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
            unsafe { thread::give_back(node, 1) }
        }
    }
}

#[cfg(all(test, unix, not(context_loom)))]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    const SIGABRT: i32 = 6;

    /// Runs `overflow` in a second copy of the test named `name`.
    fn assert_aborts(name: &str, overflow: fn(&Frame)) {
        if std::env::var_os("OVERFLOW_A_COUNT").is_some() {
            return overflow(&Frame::EMPTY.with(1_u8));
        }
        let child = Command::new(std::env::current_exe().unwrap())
            .arg(name)
            .env("OVERFLOW_A_COUNT", "1")
            .output();
        assert_eq!(child.unwrap().status.signal(), Some(SIGABRT));
    }

    #[test]
    fn a_frame_count_aborts_before_it_wraps() {
        assert_aborts("a_frame_count_aborts_before_it_wraps", |frame| {
            // SAFETY: `frame` is a count.
            unsafe { acquire(frame.0.unwrap(), u64::MAX / 2) };
            drop(frame.clone());
        });
    }

    #[test]
    fn a_value_count_aborts_before_it_wraps() {
        assert_aborts("a_value_count_aborts_before_it_wraps", |frame| {
            let value = frame.newest().unwrap();
            value.saturate();
            drop(value.clone());
        });
    }
}
