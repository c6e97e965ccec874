//! An owning pointer to one value.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use super::count::Holder;
use super::frame::{find, peek, Frame};
use super::node::{value_of, Header, Slot};
use super::thread::this_thread;
use super::value::{let_go, Value};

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
    value: PhantomData<T>,
}

// SAFETY: it shares a `T` and may drop it, as `Arc<T>` does.
unsafe impl<T: Send + Sync> Send for Ref<T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Ref<T> {}

impl<T> Unpin for Ref<T> {}

impl<T: 'static> Ref<T> {
    /// The current frame's `T`, with no atomic operation, or else the one from `default`.
    #[inline]
    pub(crate) fn current_or(default: impl FnOnce() -> Option<&'static Value>) -> Option<Self> {
        #[inline]
        fn current<T: 'static>(look: unsafe fn(NonNull<Header>, TypeId) -> Slot) -> Slot {
            // SAFETY: the thread holds a count of its frame, and nothing runs meanwhile.
            unsafe { look(this_thread().frame.get()?, TypeId::of::<T>()) }
        }

        /// A default is counted, since a thread with no scope may never settle its loans.
        #[cold]
        #[inline(never)]
        fn search<T: 'static>(default: impl FnOnce() -> Option<&'static Value>) -> Option<Ref<T>> {
            // SAFETY: the node holds a `T`. It lives for ever, or else it is the current frame's.
            unsafe {
                let Some(node) = current::<T>(find) else {
                    let default = default().filter(|value| value.type_id() == TypeId::of::<T>());
                    return default.map(|value| Ref::counted(value.node()));
                };
                if !this_thread().loans.has_room_for::<T>() {
                    this_thread().loans.settle();
                }
                Some(Ref::lent(node))
            }
        }

        match current::<T>(peek) {
            Some(node) if this_thread().loans.has_room_for::<T>() => {
                // SAFETY: it is the current frame's `T`.
                Some(unsafe { Self::lent(node) })
            }
            _ => search(default),
        }
    }

    /// # Safety
    ///
    /// `node` is the current frame's `T`, and there is room for its loan.
    #[inline]
    unsafe fn lent(node: NonNull<Header>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { this_thread().loans.lend::<T>(node) };
        Self { node, value: PhantomData }
    }

    #[inline]
    pub(crate) fn from_frame(frame: &Frame) -> Option<Self> {
        // SAFETY: the node holds a `T`, and `frame` keeps it alive.
        frame.find(TypeId::of::<T>()).map(|node| unsafe { Self::counted(node) })
    }
}

impl<T> Ref<T> {
    /// # Safety
    ///
    /// `node` is alive and holds a `T`.
    #[inline]
    unsafe fn counted(node: NonNull<Header>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { node.as_ref() }.value_count.add(Holder::Ref);
        Self { node, value: PhantomData }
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
        // SAFETY: `self` keeps the node alive.
        unsafe { Self::counted(self.node) }
    }
}

impl<T> Drop for Ref<T> {
    #[inline]
    fn drop(&mut self) {
        /// # Safety
        ///
        /// The caller gives up one `Ref` of `node`.
        #[inline(never)]
        unsafe fn uncount(node: NonNull<Header>) {
            // SAFETY: the caller's promise.
            unsafe { let_go(node, Holder::Ref) }
        }

        if !this_thread().loans.take_back::<T>(self.node) {
            // SAFETY: `self` is one `Ref`.
            unsafe { uncount(self.node) }
        }
    }
}
