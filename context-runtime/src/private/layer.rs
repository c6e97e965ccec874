//! A context as a server's layer holds it, from the call through the future to the response's body.

use std::fmt;

use crate::carry::Snapshot;
use crate::scope::{frame_with, run, Rank, TaskId};
use crate::store::{Frame, Lease};
use crate::types::assert_not_a_ref;

/// The values of a [`Snapshot`], ready to be run under many times. It takes reference counts in
/// advance and lends them to the thread, so running under it takes no atomic operation.
pub struct LayerContext(Lease);

impl LayerContext {
    #[inline]
    pub fn new(values: Snapshot) -> Self {
        Self(Lease::fresh(values.frame))
    }

    /// Like [`Snapshot::with`], and reuses the count of `values`.
    #[inline]
    pub fn with<T: Send + Sync + 'static>(values: Snapshot, value: T) -> Self {
        assert_not_a_ref::<T>();
        Self(Lease::fresh(frame_with(values.frame, value)))
    }

    #[inline(always)]
    pub fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        run(&mut self.0, TaskId::current(), Rank::chosen(), work)
    }

    /// Whether this is the very context that is current, and not just an equal one.
    #[inline]
    pub fn is_current(&self) -> bool {
        self.0.is_current()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.0.get()
    }

    /// A clone that takes no atomic operation, while this has reference counts left in reserve.
    #[inline]
    pub fn share(&mut self) -> Self {
        Self(Lease::new(self.0.share()))
    }

    #[inline]
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of_values(Frame::clone(&self.0))
    }
}

impl Clone for LayerContext {
    fn clone(&self) -> Self {
        Self(Lease::new(Frame::clone(&self.0)))
    }
}

impl Default for LayerContext {
    #[inline]
    fn default() -> Self {
        Self(Lease::new(Frame::EMPTY))
    }
}

impl fmt::Debug for LayerContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.snapshot().fmt(f)
    }
}
