//! Where a future or closure was made.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Names one opening of a scope. The tasks and jobs that are spawned there share the name.
///
/// A frame can't serve as that name: one snapshot can be entered twice, every `detached` call has
/// the same empty frame, and a freed frame's address comes back for another request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place(NonZeroU64);

/// The body of `main`. Counting never reaches this bit or those above it.
const MAIN: u64 = 1 << 61;
/// A hash of two other places, which may have any of the lower bits.
const MERGED: u64 = 1 << 62;
/// Set only on a place that is put aside during a merge. See [`Place::awaiting_link`].
const AWAITS_LINK: u64 = 1 << 63;

/// How many numbers a thread takes at a time.
const BLOCK: u64 = 1 << 20;

impl Place {
    /// Outside every scope.
    pub(crate) const ROOT: Self = Self(NonZeroU64::MIN);

    /// A place that no other call returns.
    #[inline]
    pub(crate) fn fresh() -> Self {
        thread_local!(static NEXT: Cell<u64> = const { Cell::new(0) });

        #[cold]
        fn next_block() -> u64 {
            static NEXT_BLOCK: AtomicU64 = AtomicU64::new(BLOCK);
            NEXT_BLOCK.fetch_add(BLOCK, Relaxed)
        }

        let mut number = NEXT.get();
        if number % BLOCK == 0 {
            number = next_block();
        }
        NEXT.set(number + 1);
        Self::numbered(number)
    }

    pub(crate) fn fresh_for_main() -> Self {
        Self(Self::fresh().0 | MAIN)
    }

    pub(crate) fn is_main(self) -> bool {
        self.0.get() & (MAIN | MERGED) == MAIN
    }

    /// Where this scope runs code from `captured` with the values of both. It must be the same at
    /// every poll, so it is a hash.
    pub(crate) fn merged_with(self, captured: Self) -> Self {
        let mut hasher = DefaultHasher::new();
        (self.0, captured.0).hash(&mut hasher);
        Self::numbered(hasher.finish() % MERGED + MERGED)
    }

    /// Notes that the innermost link has left this place, and must come back when the thread does.
    /// The note is a bit of the place because a future's wrapper has no room for a flag.
    pub(crate) fn awaiting_link(self) -> Self {
        Self(self.0 | AWAITS_LINK)
    }

    /// The place without that note, if it has one.
    #[inline]
    pub(crate) fn if_awaiting_link(self) -> Option<Self> {
        (self.0.get() & AWAITS_LINK != 0).then(|| Self::numbered(self.0.get() & !AWAITS_LINK))
    }

    #[inline]
    fn numbered(number: u64) -> Self {
        // No number is zero, but a panic here would keep callers from being inlined.
        NonZeroU64::new(number).map_or(Self::ROOT, Self)
    }
}
