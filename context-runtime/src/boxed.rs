//! A boxed future or closure that an entry is handed and passes on, boxed again as the same type.
//!
//! A task that respawns itself may hand one box through entries for ever. Wrapped each time, it
//! would keep every round's values, and overflow the stack when it is called. A `dyn Fn` can't be
//! downcast, so our wrappers are listed by address, and one that comes back is changed in place.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem;
use std::ops::Deref;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::handover::{Handover, Reuse};
use crate::raw::Around;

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
    /// So the vtable must match too. A new wrapper of the same type replaces the listing.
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
    ///
    /// `P` must be the only owner, as a `Box` is: a shared wrapper would be changed for all.
    pub(crate) fn hand_over<P: Deref>(
        handover: Handover,
        reuse: Reuse,
        work: P,
        wrap: impl FnOnce(P, Self) -> P,
    ) -> P {
        // `cargo context check` would take this for a way in which the work stays unwrapped.
        #[cfg(not(context_check))]
        if let Some(slot) = Self::inside(&*work) {
            redirect(&slot, &handover, reuse);
            return work;
        }
        let slot = Arc::new(Mutex::new(Slot { handover, address: 0 }));
        let wrapped = wrap(work, Self(slot.clone()));
        let (address, pointer_hash) = identify(&*wrapped);
        lock(&slot).address = address;
        list_for(address).insert(address, Listing { slot: Arc::downgrade(&slot), pointer_hash });
        wrapped
    }

    #[cfg(not(context_check))]
    pub(crate) fn is_wrapper<T: ?Sized>(content: &T) -> bool {
        Self::inside(content).is_some()
    }

    fn inside<T: ?Sized>(content: &T) -> Option<Arc<Mutex<Slot>>> {
        let (address, pointer_hash) = identify(content);
        let list = list_for(address);
        list.get(&address).filter(|listing| listing.pointer_hash == pointer_hash)?.slot.upgrade()
    }

    pub fn call<R>(&self, reuse: Reuse, work: impl FnOnce() -> R) -> R {
        self.handover().call(reuse, work)
    }

    fn handover(&self) -> Handover {
        lock(&self.0).handover.clone()
    }
}

/// Makes a wrapper do what one around it would.
fn redirect(slot: &Mutex<Slot>, outer: &Handover, reuse: Reuse) {
    let both = lock(slot).handover.within(outer, reuse);
    // Dropped after the lock is released, since values may go with it.
    let _earlier = mem::replace(&mut lock(slot).handover, both);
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

/// Runs a boxed future through its wrapper's handover.
pub(crate) struct Polls {
    boxed: Boxed,
    is_first: bool,
}

impl Polls {
    pub(crate) fn new(boxed: Boxed) -> Self {
        Self { boxed, is_first: true }
    }
}

impl Around for Polls {
    fn around<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.boxed.handover().poll(mem::take(&mut self.is_first), work)
    }
}
