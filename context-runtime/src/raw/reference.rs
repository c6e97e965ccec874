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
    /// Whether this is a frame count of `node` rather than a value count. The thread lends those
    /// without atomics, but they would keep a frame's other values alive, so it must have none.
    counts_frame: bool,
    value: PhantomData<T>,
}

// SAFETY: it shares a `T` and may drop it, as `Arc<T>` does.
unsafe impl<T: Send + Sync> Send for Ref<T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Ref<T> {}

impl<T> Unpin for Ref<T> {}

impl<T: 'static> Ref<T> {
    /// The short path of a read: the current context is just a `T`.
    #[inline]
    pub(crate) fn lent() -> Option<Self> {
        // SAFETY: the test only reads the header.
        let node = unsafe {
            Frame::lent_if(|node| node.type_id == TypeId::of::<T>() && node.capacity == 0)
        }?;
        Some(Self { node, counts_frame: true, value: PhantomData })
    }

    #[inline]
    pub(crate) fn from_frame(frame: &Frame) -> Option<Self> {
        let node = frame.find(TypeId::of::<T>())?;
        if frame.has_no_table() {
            std::mem::forget(frame.clone());
            return Some(Self { node, counts_frame: true, value: PhantomData });
        }
        // SAFETY: `frame` keeps the node alive.
        Self::from_value(unsafe { Value::borrow(&node) })
    }

    #[inline]
    pub(crate) fn from_value(value: &Value) -> Option<Self> {
        value.downcast::<T>()?;
        let node = ManuallyDrop::new(value.clone()).node();
        Some(Self { node, counts_frame: false, value: PhantomData })
    }
}

impl<T> Ref<T> {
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
        if self.counts_frame {
            // SAFETY: `self` is a frame count, which this borrows and does not drop.
            let frame = ManuallyDrop::new(unsafe { Frame::adopt(Some(self.node)) });
            std::mem::forget(Frame::clone(&frame));
        } else {
            std::mem::forget(Self::erased(self).clone());
        }
        Self { ..*self }
    }
}

impl<T> Drop for Ref<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self` is one count, of the kind that it says.
        unsafe {
            if self.counts_frame {
                drop(Frame::adopt(Some(self.node)));
            } else {
                drop(Value::adopt(self.node));
            }
        }
    }
}
