//! A boxed future or closure that an entry is handed and passes on, boxed again as the same type.
//!
//! A task that respawns itself may hand one box through entries for ever. Wrapped each time, it
//! would keep every round's values, and overflow the stack when it is called. A `dyn Fn` can't be
//! downcast, so our wrappers are listed by address, and one that comes back is changed in place.

use std::collections::BTreeMap;
use std::future::Future;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem;
use std::ops::Deref;
use std::pin::Pin;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll};

use crate::handover::Handover;

/// The part of a wrapper that can be reached from outside its box.
#[derive(Debug)]
pub struct Boxed(Arc<Mutex<Slot>>);

#[derive(Debug)]
struct Slot {
    handover: Handover,
    /// Where the wrapper is listed. Zero until it has been boxed.
    address: usize,
}

struct Listing {
    slot: Weak<Mutex<Slot>>,
    /// `Arc::from` frees a box without dropping the wrapper, and another type may get its address.
    pointer_hash: u64,
}

type List = BTreeMap<usize, Listing>;

/// There are several lists so that threads seldom wait for each other.
fn list_for(address: usize) -> MutexGuard<'static, List> {
    static LISTS: [Mutex<List>; 31] = [const { Mutex::new(List::new()) }; 31];
    lock(&LISTS[address % LISTS.len()])
}

/// No user code runs under these locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The address, and a hash that takes in the vtable too.
fn identify<T: ?Sized>(content: &T) -> (usize, u64) {
    let pointer = ptr::from_ref(content);
    (pointer.addr(), BuildHasherDefault::<DefaultHasher>::default().hash_one(pointer))
}

impl Boxed {
    /// Has `work` run through `handover`. If it must be wrapped for that, `wrap` does it.
    pub fn hand_over<P: Deref>(handover: Handover, work: P, wrap: impl FnOnce(P, Self) -> P) -> P {
        if Self::inside(&*work).is_some_and(|slot| redirect(&slot, &handover)) {
            return work;
        }
        let slot = Arc::new(Mutex::new(Slot { handover, address: 0 }));
        let wrapped = wrap(work, Self(slot.clone()));
        let (address, pointer_hash) = identify(&*wrapped);
        lock(&slot).address = address;
        list_for(address).insert(address, Listing { slot: Arc::downgrade(&slot), pointer_hash });
        wrapped
    }

    fn inside<T: ?Sized>(content: &T) -> Option<Arc<Mutex<Slot>>> {
        let (address, pointer_hash) = identify(content);
        let list = list_for(address);
        list.get(&address).filter(|listing| listing.pointer_hash == pointer_hash)?.slot.upgrade()
    }

    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        self.handover().run(work)
    }

    fn handover(&self) -> Handover {
        lock(&self.0).handover.clone()
    }
}

/// Returns whether the wrapper now does what one around it would.
fn redirect(slot: &Mutex<Slot>, outer: &Handover) -> bool {
    let Some(both) = lock(slot).handover.within(outer) else { return false };
    // Dropped after the lock is released, since values may go with it.
    let _earlier = mem::replace(&mut lock(slot).handover, both);
    true
}

impl Drop for Boxed {
    fn drop(&mut self) {
        let address = lock(&self.0).address;
        let mut list = list_for(address);
        if list.get(&address).is_some_and(|it| it.slot.as_ptr() == Arc::as_ptr(&self.0)) {
            list.remove(&address);
        }
    }
}

/// The wrapper for a boxed future.
pub(crate) struct BoxedFuture<F: ?Sized> {
    future: Option<Pin<Box<F>>>,
    boxed: Boxed,
    is_first_poll: bool,
}

impl<F: ?Sized> BoxedFuture<F> {
    pub(crate) fn new(future: Pin<Box<F>>, boxed: Boxed) -> Self {
        Self { future: Some(future), boxed, is_first_poll: true }
    }
}

impl<F: Future + ?Sized> Future for BoxedFuture<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let Self { future, boxed, is_first_poll } = self.get_mut();
        let future = future.as_mut().expect("it is there until the wrapper is dropped");
        boxed.handover().poll(mem::take(is_first_poll), || future.as_mut().poll(cx))
    }
}

impl<F: ?Sized> Drop for BoxedFuture<F> {
    fn drop(&mut self) {
        self.boxed.handover().poll(self.is_first_poll, || self.future = None);
    }
}
