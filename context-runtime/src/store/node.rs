//! The allocation behind a value and its frame: `[padding][slots][table head][header][value]`.
//!
//! The table comes before the header so that both it and the value sit at offsets that need no
//! lookup. A node with no table starts at its header.

use std::alloc::{handle_alloc_error, Layout};
use std::any::{type_name, TypeId};
use std::mem::{align_of, size_of};
use std::ptr::{self, NonNull};

use super::count::ValueCount;
use super::sync::{alloc, dealloc, AtomicU64};

pub(super) type Slot = Option<NonNull<Header>>;

#[repr(C)]
pub(super) struct Header {
    pub(super) type_id: TypeId,
    /// 64 bits on every target, because spare counts can pile up on a long-lived consumer.
    pub(super) frame_count: AtomicU64,
    /// A `&'static Kind`, plus one byte if the node has a table. A field for that would cost 8.
    kind: *const Kind,
    pub(super) value_count: ValueCount,
}

/// What lies between a table's slots and the header.
#[repr(C)]
pub(super) struct TableHead {
    pub(super) parent: Slot,
    /// Minus a power of two: where the slots start, counted from here, and a mask for that index.
    pub(super) first_slot: i32,
    /// How many slots are full.
    pub(super) len: u32,
}

#[repr(C)]
struct Node<T> {
    header: Header,
    value: T,
}

pub(super) struct Kind {
    pub(super) name: fn() -> &'static str,
    pub(super) free: unsafe fn(NonNull<Header>),
}

impl Header {
    #[inline]
    pub(super) fn has_table(&self) -> bool {
        self.kind.addr() & 1 != 0
    }

    #[inline]
    pub(super) fn kind(&self) -> &'static Kind {
        // SAFETY: a `Kind` has an even address, so this is the reference that `allocate` was given.
        unsafe { &*self.kind.map_addr(|address| address & !1) }
    }
}

impl<T: 'static> Node<T> {
    /// The usual sizes each have a `free` of their own, which computes no layout.
    #[inline(always)]
    fn kind(capacity: usize) -> &'static Kind {
        match capacity {
            0 => const { &Kind { name: type_name::<T>, free: Self::free::<0> } },
            SMALL => const { &Kind { name: type_name::<T>, free: Self::free::<SMALL> } },
            _ => const { &Kind { name: type_name::<T>, free: Self::free::<ANY> } },
        }
    }

    /// The whole allocation, and the header's offset in it.
    #[inline]
    fn layout(capacity: usize) -> (Layout, usize) {
        if capacity == 0 {
            return (Layout::new::<Self>(), 0);
        }
        let table = capacity * size_of::<Slot>() + size_of::<TableHead>();
        let offset = table.next_multiple_of(align_of::<Self>());
        let layout = Layout::from_size_align(offset + size_of::<Self>(), align_of::<Self>());
        (layout.expect("a context is far smaller than the address space"), offset)
    }

    /// # Safety
    ///
    /// `node` came from `allocate::<T>` with that capacity, and nothing will use it again.
    unsafe fn free<const CAPACITY: usize>(node: NonNull<Header>) {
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
            let (layout, offset) =
                Self::layout(if CAPACITY == ANY { capacity_of(node) } else { CAPACITY });
            let _allocation = Allocation(node.as_ptr().cast::<u8>().sub(offset), layout);
            ptr::drop_in_place(node.as_ptr().cast::<Self>());
        }
    }
}

/// The capacity for the handful of values that a request has. Such a table is copied inline.
pub(super) const SMALL: usize = 8;
const ANY: usize = usize::MAX;

/// So that no size or index can overflow, on any target.
pub(super) const MAX_CAPACITY: usize = 1 << 24;

/// A node with `frame_counts` frame counts. Its table has no parent, and its slots are not written.
///
/// # Safety
///
/// `capacity` is zero, or a power of two up to `MAX_CAPACITY`.
#[inline(always)]
pub(super) unsafe fn allocate<T: Send + Sync + 'static>(
    value: T,
    capacity: usize,
    frame_counts: u64,
) -> NonNull<Header> {
    const { assert!(align_of::<Header>() >= align_of::<TableHead>() && align_of::<Kind>() > 1) };
    let (layout, offset) = Node::<T>::layout(capacity);
    // SAFETY: the layout holds a header, so it is not empty, and both writes are inside it.
    unsafe {
        let Some(start) = NonNull::new(alloc(layout)) else { handle_alloc_error(layout) };
        let header = Header {
            type_id: TypeId::of::<T>(),
            frame_count: AtomicU64::new(frame_counts),
            kind: ptr::from_ref(Node::<T>::kind(capacity))
                .wrapping_byte_add(usize::from(capacity != 0)),
            value_count: ValueCount::one_value(),
        };
        let node = start.add(offset).cast::<Header>();
        node.cast().write(Node { header, value });
        if capacity != 0 {
            head_of(node).write(TableHead { parent: None, first_slot: -(capacity as i32), len: 0 });
        }
        node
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
pub(super) unsafe fn head_of(node: NonNull<Header>) -> NonNull<TableHead> {
    // SAFETY: a table ends with its head, right before the header.
    unsafe { node.cast::<TableHead>().sub(1) }
}

/// # Safety
///
/// `node` is alive and has a table.
#[inline]
unsafe fn capacity_of(node: NonNull<Header>) -> usize {
    // SAFETY: the caller's promise.
    unsafe { head_of(node).as_ref() }.first_slot.unsigned_abs() as usize
}
