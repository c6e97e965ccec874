//! Tells every copy of a request's deadline when the request has been answered.
//!
//! A `Deadline` is `Copy`, so it can't own a share of anything. It points to a counter that is never
//! freed, and remembers its number. Counters are reused, so there are only as many as there have been
//! requests at one time.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

fn spare_counters() -> MutexGuard<'static, Vec<&'static AtomicU64>> {
    static SPARE: Mutex<Vec<&AtomicU64>> = Mutex::new(Vec::new());
    SPARE.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    counter: &'static AtomicU64,
    number: u64,
}

impl Ticket {
    pub(super) fn is_valid(self) -> bool {
        self.counter.load(SeqCst) == self.number
    }
}

/// Runs until it is stopped or dropped.
#[derive(Debug)]
pub struct RequestClock(pub(super) Ticket);

impl RequestClock {
    pub fn start() -> Self {
        let counter = spare_counters().pop().unwrap_or_else(|| Box::leak(Box::default()));
        Self(Ticket { counter, number: counter.load(SeqCst) })
    }

    pub fn stop(&self) {
        self.0.counter.store(self.0.number + 1, SeqCst);
    }
}

impl Drop for RequestClock {
    fn drop(&mut self) {
        self.stop();
        spare_counters().push(self.0.counter);
    }
}
