//! An owning pointer to one value.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::NonNull;

use super::frame::Frame;
use super::node::{value_of, Header, Value};

/// A shared pointer to a context value, like an `Arc<T>`.
///
/// It may outlive the scope that it came from, and keeps only its own value alive.
///
/// ```
/// use context_runtime::{sync_scope, try_get, Ref};
///
/// struct Tenant(&'static str);
///
/// let tenant: Ref<Tenant> = sync_scope(Tenant("acme"), || try_get().unwrap());
/// assert_eq!(tenant.0, "acme");
/// ```
pub struct Ref<T> {
    node: NonNull<Header>,
    /// The frame that keeps `node` alive, which is empty for a value that is never freed.
    /// Without one, this is a value count.
    frame: Option<Frame>,
    value: PhantomData<T>,
}

// SAFETY: it shares a `T` and may drop it, as `Arc<T>` does.
unsafe impl<T: Send + Sync> Send for Ref<T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Ref<T> {}

impl<T> Unpin for Ref<T> {}

impl<T: 'static> Ref<T> {
    #[inline]
    pub(crate) fn from_frame(frame: Frame) -> Option<Self> {
        let node = frame.find(TypeId::of::<T>())?;
        // A frame count is lent without atomics, but would keep the frame's other values alive.
        if frame.has_no_table() {
            return Some(Self::new(node, Some(frame)));
        }
        // SAFETY: `frame` keeps the node alive until the value has its own count.
        let value = ManuallyDrop::new(unsafe { Value::borrow(&node) }.clone());
        Some(Self::new(value.node(), None))
    }

    #[inline]
    pub(crate) fn from_static(value: &'static Value) -> Option<Self> {
        value.downcast::<T>().map(|_| Self::new(value.node(), Some(Frame::EMPTY)))
    }
}

impl<T> Ref<T> {
    #[inline]
    fn new(node: NonNull<Header>, frame: Option<Frame>) -> Self {
        Self { node, frame, value: PhantomData }
    }

    #[inline]
    pub(crate) fn erased(this: &Self) -> &Value {
        // SAFETY: `this` keeps the node alive.
        unsafe { Value::borrow(&this.node) }
    }
}

impl<T> Deref for Ref<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the constructors checked the type, and `self` keeps the node alive.
        unsafe { value_of(self.node) }
    }
}

impl<T> Clone for Ref<T> {
    #[inline]
    fn clone(&self) -> Self {
        if self.frame.is_none() {
            std::mem::forget(Self::erased(self).clone());
        }
        Self::new(self.node, self.frame.clone())
    }
}

impl<T> Drop for Ref<T> {
    #[inline]
    fn drop(&mut self) {
        if self.frame.is_none() {
            // SAFETY: without a frame, `self` is a value count.
            drop(unsafe { Value::adopt(self.node) });
        }
    }
}
