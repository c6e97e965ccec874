//! Where an owned value is kept, and the guard that borrows it from there.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_lock::MutexGuardArc;

/// The right to the value. It is apart from the value because a waiter may be given its turn and
/// never be polled again, and that must not keep the owner from dropping the value.
pub(super) type Turn = MutexGuardArc<()>;

enum State<T> {
    Here(T),
    Lent,
    Gone,
}

pub(super) struct Slot<T>(Mutex<State<T>>);

impl<T> Slot<T> {
    pub(super) fn new(value: T) -> Self {
        Self(Mutex::new(State::Here(value)))
    }

    /// No user code runs under this lock.
    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_gone(&self) -> bool {
        matches!(*self.state(), State::Gone)
    }

    /// Returns the value unless a guard has it, which then drops it.
    pub(super) fn close(&self) -> Option<T> {
        match std::mem::replace(&mut *self.state(), State::Gone) {
            State::Here(value) => Some(value),
            State::Lent | State::Gone => None,
        }
    }

    pub(super) fn lend(self: &Arc<Self>, turn: Turn) -> Option<OwnedGuard<T>> {
        let mut state = self.state();
        match std::mem::replace(&mut *state, State::Lent) {
            State::Here(value) => {
                Some(OwnedGuard { value: Some(value), slot: self.clone(), _turn: turn })
            }
            other => {
                *state = other;
                None
            }
        }
    }
}

/// Exclusive access to the value of an [`Owned`](crate::Owned). It may be held across an `.await`.
///
/// If the value's scope ends meanwhile, the value is dropped with the guard.
#[must_use = "the value is unlocked as soon as the guard is dropped"]
pub struct OwnedGuard<T> {
    value: Option<T>,
    slot: Arc<Slot<T>>,
    _turn: Turn,
}

const HELD: &str = "a guard has the value until it is dropped";

impl<T> OwnedGuard<T> {
    pub(super) fn keep(mut self) -> T {
        self.slot.close();
        self.value.take().expect(HELD)
    }
}

impl<T> Deref for OwnedGuard<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect(HELD)
    }
}

impl<T> DerefMut for OwnedGuard<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect(HELD)
    }
}

impl<T> Drop for OwnedGuard<T> {
    fn drop(&mut self) {
        let mut state = self.slot.state();
        if matches!(*state, State::Lent) {
            *state = State::Here(self.value.take().expect(HELD));
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for OwnedGuard<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
