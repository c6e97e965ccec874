//! The count that keeps a value, and its allocation, alive.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::AtomicU64;

/// `Value`s in the high half, and `Ref`s in the low half.
///
/// A `Ref` on loan may be dropped on another thread before it is counted here, so the low half
/// starts in the middle. It is never mistaken for zero, because a `Value` outlasts each loan.
pub(super) struct ValueCount(AtomicU64);

#[derive(Clone, Copy)]
#[repr(u64)]
pub(super) enum Holder {
    Ref = 1,
    Value = 1 << 32,
}

const NONE: u64 = 1 << 31;

impl ValueCount {
    #[inline]
    pub(super) fn one_value() -> Self {
        Self(AtomicU64::new(NONE + Holder::Value as u64))
    }

    #[inline]
    pub(super) fn add(&self, holder: Holder) {
        abort_before_it_wraps(self.0.fetch_add(holder as u64, Relaxed), holder);
    }

    /// Returns whether that was the last.
    #[inline]
    #[must_use]
    pub(super) fn remove(&self, holder: Holder) -> bool {
        let alone = NONE + holder as u64;
        // Only a holder can add another, so a sole holder need not write.
        if self.0.load(Acquire) != alone {
            let before = self.0.fetch_sub(holder as u64, Release);
            if before != alone {
                abort_before_it_wraps(before, holder);
                return false;
            }
            // A load in place of a fence, which ThreadSanitizer would not see.
            self.0.load(Acquire);
        }
        true
    }
}

/// Half of each range is left for threads that race past the check, as in `Arc`.
#[inline]
fn abort_before_it_wraps(count: u64, changed: Holder) {
    let is_in_range = match changed {
        Holder::Ref => (1 << 30..3 << 30).contains(&(count as u32)),
        Holder::Value => count <= u64::MAX / 2,
    };
    if !is_in_range {
        std::process::abort();
    }
}

#[cfg(all(test, not(context_loom)))]
impl ValueCount {
    pub(super) fn set(&self, values: u32, refs: i32) {
        self.0.store((u64::from(values) << 32 | NONE).wrapping_add_signed(refs.into()), Relaxed);
    }
}
