//! The time by which a request must be answered.

use std::fmt;
use std::time::{Duration, Instant};

use crate::store::{downcast_mut, Frame};

/// Far enough to mean "never", and near enough for every platform's clock.
const LONGEST: Duration = Duration::from_secs(30 * 365 * 24 * 60 * 60);

/// The time by which the current work should be done. An inner scope can only shorten it.
///
/// Installing one where there is an earlier one keeps the earlier. To start afresh, as clean-up
/// does, take it out first with [`Snapshot::without`](crate::Snapshot::without). Spawned tasks
/// inherit it, and an [`Envelope`](crate::Envelope) does not.
///
/// It cancels nothing by itself: give [`remaining`](Self::remaining) to a timeout. With the `tokio`
/// feature it reads tokio's clock, so it follows `tokio::time::pause`.
///
/// ```
/// use std::time::Duration;
///
/// use context_runtime::{context, entry_context, Deadline};
///
/// #[entry_context(init = Deadline::after(Duration::from_secs(2)))]
/// fn handler() -> Duration {
///     query()
/// }
///
/// #[entry_context(init = Deadline::after(Duration::from_secs(60)))]
/// fn query() -> Duration {
///     context!(Deadline).remaining()
/// }
///
/// assert!(handler() <= Duration::from_secs(2));
/// ```
#[derive(Clone, Copy)]
pub struct Deadline {
    at: Instant,
}

impl Deadline {
    /// This long from now. Anything over 30 years counts as that.
    #[must_use]
    pub fn after(timeout: Duration) -> Self {
        Self::at(now() + timeout.min(LONGEST))
    }

    /// At that time.
    #[must_use]
    pub const fn at(instant: Instant) -> Self {
        Self { at: instant }
    }

    /// The time, as for `tokio::time::timeout_at(deadline.instant().into(), ..)`.
    #[must_use]
    pub const fn instant(&self) -> Instant {
        self.at
    }

    /// The time that is left, which is zero once it has passed.
    #[must_use]
    pub fn remaining(&self) -> Duration {
        self.at.saturating_duration_since(now())
    }

    /// Whether no time is left.
    #[must_use]
    pub fn has_passed(&self) -> bool {
        self.remaining().is_zero()
    }
}

/// What is installed when `value` is put over `outer`: `value` itself, unless it is a deadline that
/// comes after the one there.
#[inline]
pub(crate) fn admit<T: 'static>(mut value: T, outer: &Frame) -> T {
    if let Some(inner) = downcast_mut::<T, Deadline>(&mut value) {
        inner.at = outer.get::<Deadline>().map_or(inner.at, |outer| outer.at.min(inner.at));
    }
    value
}

impl fmt::Debug for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deadline").field("remaining", &self.remaining()).finish()
    }
}

fn now() -> Instant {
    #[cfg(feature = "tokio")]
    return tokio::time::Instant::now().into_std();
    #[cfg(not(feature = "tokio"))]
    Instant::now()
}
