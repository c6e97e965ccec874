//! A warning for a format that is thrown away with its fields.
//!
//! A layer's `event_format` replaces ours. That is `tracing-subscriber`'s method, so we can neither
//! hide it nor keep the fields. All that we see of it is that our format is dropped unused.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once};

use crate::ContextFields;

/// Warns when a format and all its clones are dropped, if none of them has written a line.
#[derive(Debug)]
pub(crate) struct WarnIfUnused {
    is_armed: AtomicBool,
}

impl WarnIfUnused {
    pub(crate) fn new(fields: &ContextFields) -> Arc<Self> {
        Arc::new(Self { is_armed: AtomicBool::new(fields.names().next().is_some()) })
    }

    pub(crate) fn mark_used(&self) {
        // A store for every line would have the threads that log contend for it.
        if self.is_armed.load(Relaxed) {
            self.is_armed.store(false, Relaxed);
        }
    }
}

impl Drop for WarnIfUnused {
    fn drop(&mut self) {
        // Only once, because a short-lived subscriber that logs nothing looks the same.
        static WARNED: Once = Once::new();

        if *self.is_armed.get_mut() && !std::thread::panicking() {
            WARNED.call_once_force(|_| {
                eprintln!(
                    "context-tracing: a log format with context fields was dropped before it wrote \
                     a line. If `event_format` replaced it, use `ContextFields::add_to` to keep them."
                );
            });
        }
    }
}
