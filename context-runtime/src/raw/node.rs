//! The allocation behind a value and its frame: `[padding][slots][parent][header][value]`.
//!
//! The table comes before the header so that both it and the value sit at offsets that need no
//! lookup. A node with no table starts at its header.

use std::alloc::{handle_alloc_error, Layout};
use std::any::{type_name, TypeId};
use std::hash::{Hash, Hasher};
use std::mem::{align_of, size_of};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::{alloc, dealloc, AtomicU32, AtomicU64};

pub(super) type Slot = Option<NonNull<Header>>;

#[repr(C)]
pub(super) struct Header {
    pub(super) type_id: TypeId,
    /// 64 bits on every target, because spare counts can pile up on a long-lived consumer.
    pub(super) frame_count: AtomicU64,
    kind: &'static Kind,
    value_count: AtomicU32,
    /// Slots in the table: zero or a power of two.
    pub(super) capacity: u32,
}

#[repr(C)]
struct Node<T> {
    header: Header,
    value: T,
}

struct Kind {
    name: fn() -> &'static str,
    free: unsafe fn(NonNull<Header>),
}

impl<T: 'static> Node<T> {
    const KIND: &'static Kind = &Kind { name: type_name::<T>, free: Self::free };

    /// The whole allocation, and the header's offset in it.
    #[inline]
    fn layout(capacity: u32) -> (Layout, usize) {
        if capacity == 0 {
            return (Layout::new::<Self>(), 0);
        }
        Layout::array::<Slot>(capacity as usize + 1)
            .and_then(|table| table.extend(Layout::new::<Self>()))
            .expect("a context is far smaller than the address space")
    }

    /// # Safety
    ///
    /// `node` came from `allocate::<T>` and nothing will use it again.
    unsafe fn free(node: NonNull<Header>) {
        mark!(frees_value);
        /// Frees the memory even if the value's destructor panics.
        struct Allocation(*mut u8, Layout);
        impl Drop for Allocation {
            #[inline]
            fn drop(&mut self) {
                // SAFETY: these are the pointer and layout that `allocate` used.
                unsafe { dealloc(self.0, self.1) }
            }
        }

        // SAFETY: the caller owns the node, which starts `offset` bytes before its header.
        unsafe {
            let (layout, offset) = Self::layout(node.as_ref().capacity);
            let _allocation = Allocation(node.as_ptr().cast::<u8>().sub(offset), layout);
            ptr::drop_in_place(node.as_ptr().cast::<Self>());
        }
    }
}

/// A node with `frame_counts` frame counts, and an empty table of `capacity` slots.
#[inline]
pub(super) fn allocate<T: Send + Sync + 'static>(
    value: T,
    capacity: u32,
    frame_counts: u64,
) -> NonNull<Header> {
    const { assert!(align_of::<Header>() >= align_of::<Slot>()) };
    let (layout, offset) = Node::<T>::layout(capacity);
    let header = Header {
        type_id: TypeId::of::<T>(),
        frame_count: AtomicU64::new(frame_counts),
        kind: Node::<T>::KIND,
        value_count: AtomicU32::new(1),
        capacity,
    };
    // SAFETY: the layout holds a header, so it is not empty. Both writes are inside it, and zero
    // bytes are empty slots.
    unsafe {
        let Some(start) = NonNull::new(alloc(layout)) else { handle_alloc_error(layout) };
        start.write_bytes(0, offset);
        let node = start.add(offset).cast::<Node<T>>();
        node.write(Node { header, value });
        node.cast()
    }
}

/// # Safety
///
/// `node` holds a `T` and is alive for `'a`.
#[inline]
pub(super) unsafe fn value_of<'a, T>(node: NonNull<Header>) -> &'a T {
    // SAFETY: the caller's promise. The pointer is to the whole node, not just its header.
    unsafe { &(*node.cast::<Node<T>>().as_ptr()).value }
}

/// # Safety
///
/// `node` is alive and has a table.
#[inline]
pub(super) unsafe fn parent_of(node: NonNull<Header>) -> NonNull<Slot> {
    // SAFETY: a table ends with the parent, right before the header.
    unsafe { node.cast::<Slot>().sub(1) }
}

/// # Safety
///
/// `node` is alive.
#[inline]
pub(super) unsafe fn slots_of(node: NonNull<Header>) -> NonNull<[Slot]> {
    // SAFETY: the slots come right before the parent. Without a table the slice is empty.
    unsafe {
        match node.as_ref().capacity as usize {
            0 => NonNull::slice_from_raw_parts(NonNull::dangling(), 0),
            len => NonNull::slice_from_raw_parts(parent_of(node).sub(len), len),
        }
    }
}

/// Where a type is in `slots`, or else the empty slot where it would go.
///
/// # Safety
///
/// `slots` is a table with an empty slot, and its nodes are alive.
#[inline]
pub(super) unsafe fn position(slots: &[Slot], type_id: TypeId) -> usize {
    /// A `TypeId` is a hash already, so this folds to a constant.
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
    let mut index = hasher.finish() as usize;
    loop {
        index &= slots.len() - 1;
        match slots[index] {
            // SAFETY: the caller's promise.
            Some(node) if unsafe { node.as_ref() }.type_id != type_id => index += 1,
            _ => return index,
        }
    }
}

/// One installed value, of any type. It keeps nothing else alive.
#[repr(transparent)]
pub(crate) struct Value(NonNull<Header>);

// SAFETY: any thread may read or drop the value (invariant 7), and the count is atomic.
unsafe impl Send for Value {}
// SAFETY: as above.
unsafe impl Sync for Value {}

impl Value {
    /// # Safety
    ///
    /// The caller gives up one value count of `node`.
    #[inline]
    pub(super) unsafe fn adopt(node: NonNull<Header>) -> Self {
        Self(node)
    }

    /// # Safety
    ///
    /// The node is alive for as long as `node` is borrowed.
    #[inline]
    pub(super) unsafe fn borrow(node: &NonNull<Header>) -> &Self {
        // SAFETY: `Value` is transparent, and a borrowed one never gives up a count.
        unsafe { &*ptr::from_ref(node).cast::<Self>() }
    }

    #[inline]
    pub(super) fn node(&self) -> NonNull<Header> {
        self.0
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: `self` is a value count, or borrowed from something that keeps the node alive.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub(crate) fn type_id(&self) -> TypeId {
        self.header().type_id
    }

    pub(crate) fn type_name(&self) -> &'static str {
        (self.header().kind.name)()
    }

    #[inline]
    pub(crate) fn downcast<T: 'static>(&self) -> Option<&T> {
        // SAFETY: the type was checked, and `self` keeps the node alive.
        (self.type_id() == TypeId::of::<T>()).then(|| unsafe { value_of(self.0) })
    }
}

impl Clone for Value {
    #[inline]
    fn clone(&self) -> Self {
        // Half the range is left for threads that race past the check, as in `Arc`.
        if self.header().value_count.fetch_add(1, Relaxed) > u32::MAX / 2 {
            std::process::abort();
        }
        Self(self.0)
    }
}

impl Drop for Value {
    #[inline]
    fn drop(&mut self) {
        let count = &self.header().value_count;
        // Only a holder can add a count, so a sole holder need not write.
        if count.load(Acquire) != 1 {
            if count.fetch_sub(1, Release) != 1 {
                return;
            }
            // A load in place of a fence, which ThreadSanitizer would not see.
            count.load(Acquire);
        }
        let free = self.header().kind.free;
        // SAFETY: that was the last count, and `free` is the one for this node's type.
        unsafe { free(self.0) }
    }
}

#[cfg(all(test, not(context_loom)))]
impl Value {
    pub(super) fn saturate(&self) {
        self.header().value_count.store(u32::MAX / 2 + 1, Relaxed);
    }
}

const _: () = assert!(size_of::<Option<Value>>() == size_of::<Slot>());
