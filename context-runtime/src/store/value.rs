//! One installed value, of any type.

use std::any::TypeId;
use std::mem::size_of;
use std::ptr::{self, NonNull};

use super::count::Holder;
use super::node::{value_of, Header, Slot};

/// It keeps nothing else alive.
#[repr(transparent)]
pub(crate) struct Value(NonNull<Header>);

// SAFETY: any thread may read or drop the value (invariant 6), and the count is atomic.
unsafe impl Send for Value {}
// SAFETY: as above.
unsafe impl Sync for Value {}

impl Value {
    /// # Safety
    ///
    /// The caller gives up one `Value` of `node`.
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
    pub(super) fn header(&self) -> &Header {
        // SAFETY: `self` is a holder, or borrowed from something that keeps the node alive.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub(crate) fn type_id(&self) -> TypeId {
        self.header().type_id
    }

    pub(crate) fn type_name(&self) -> &'static str {
        (self.header().kind().name)()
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
        self.header().value_count.add(Holder::Value);
        Self(self.0)
    }
}

impl Drop for Value {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self` is one `Value`.
        unsafe { let_go(self.0, Holder::Value) }
    }
}

/// # Safety
///
/// The caller gives up one such `holder` of `node`.
#[inline]
pub(super) unsafe fn let_go(node: NonNull<Header>, holder: Holder) {
    // SAFETY: the holder keeps the node alive until it is removed. After the last one nothing else
    // uses the node, and `free` is the one for its type.
    unsafe {
        if node.as_ref().value_count.remove(holder) {
            (node.as_ref().kind().free)(node);
        }
    }
}

const _: () = assert!(size_of::<Option<Value>>() == size_of::<Slot>());

/// `dyn Any` would do, but `cargo context check` takes its vtable for a way to drop the `T`.
#[inline]
pub(crate) fn downcast_mut<T: 'static, Wanted: 'static>(value: &mut T) -> Option<&mut Wanted> {
    // SAFETY: they are one type.
    (TypeId::of::<T>() == TypeId::of::<Wanted>())
        .then(|| unsafe { &mut *ptr::from_mut(value).cast() })
}
