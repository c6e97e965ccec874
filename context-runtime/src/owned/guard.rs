//! The guard that borrows an owned value from its slot.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::thread;

use super::error::{Cause, Gone, Site};
use super::slot::{Content, Slot};
use super::turns::Turn;

/// Exclusive access to the value of an [`Owned`](crate::Owned). It may be held across an `.await`.
///
/// If the value's scope ends meanwhile, the value is dropped with the guard. A panic while the guard
/// is out poisons the value: it is dropped, and every later lock fails.
#[must_use = "the value is unlocked as soon as the guard is dropped"]
pub struct OwnedGuard<T> {
    content: Option<Content<T>>,
    slot: Arc<Slot<T>>,
    site: Site,
    /// Whether the guard was taken during a panic, as by a destructor. That panic does not poison
    /// the value, since it did not interrupt this guard's work.
    was_panicking: bool,
    turn: Turn,
}

const HELD: &str = "a guard has a value that has begun, until it is dropped";

impl<T> OwnedGuard<T> {
    pub(super) async fn new(slot: &Arc<Slot<T>>, turn: Turn, site: Site) -> Result<Self, Cause> {
        let content = Some(slot.lend(site)?);
        let was_panicking = thread::panicking();
        let mut guard = Self { content, slot: slot.clone(), site, was_panicking, turn };
        if let Err(cause) = guard.content.as_mut().expect(HELD).begin().await {
            slot.close(cause.clone());
            return Err(cause);
        }
        Ok(guard)
    }

    /// A task that is given the guard uses the value just as one that locks it does.
    fn note_use(&self) {
        if self.turn.note_use() {
            let _the_commit_will_fail = self.slot.note_user(self.site);
        }
    }

    pub(super) fn keep(mut self) -> Result<T, Gone> {
        self.slot.give_away().map_err(Cause::of::<T>)?;
        Ok(self.content.take().and_then(Content::into_value).expect(HELD))
    }
}

impl<T> Deref for OwnedGuard<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.note_use();
        let Some(Content::Value(value)) = &self.content else { unreachable!("{HELD}") };
        value
    }
}

impl<T> DerefMut for OwnedGuard<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.note_use();
        let Some(Content::Value(value)) = &mut self.content else { unreachable!("{HELD}") };
        value
    }
}

impl<T> Drop for OwnedGuard<T> {
    fn drop(&mut self) {
        if thread::panicking() && !self.was_panicking {
            self.slot.close(Cause::Poisoned(self.site));
        }
        if let Some(content) = self.content.take() {
            self.slot.give_back(content);
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for OwnedGuard<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
