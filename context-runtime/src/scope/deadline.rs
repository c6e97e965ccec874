//! The time by which a request must be answered.

use std::fmt;
use std::time::{Duration, Instant};

use super::request_clock::{RequestClock, Ticket};
use crate::store::{downcast_mut, Frame};

/// Far enough to mean "never", and near enough for every platform's clock.
const LONGEST: Duration = Duration::from_secs(30 * 365 * 24 * 60 * 60);

/// The time by which the current work should be done. An inner scope can only shorten it.
///
/// Installing one where there is an earlier one keeps the earlier. To start afresh, as clean-up
/// does, take it out first with [`Snapshot::without`](crate::Snapshot::without). Spawned tasks
/// inherit it, and an [`Envelope`](crate::Envelope) does not.
///
/// A deadline that a server's layer installed ends when its request is answered. From then on a task
/// or a stream that inherited it has no limit, other than those that it has set itself.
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
    /// The earliest limit that the user set. Unlike the request's, it holds after the answer too.
    at: Instant,
    /// The limit that a server's layer set, which holds until the ticket shows that the request has
    /// been answered.
    of_request: Option<(Instant, Ticket)>,
    /// There is no limit but the request's, and `at` only stands for "never".
    is_only_of_request: bool,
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
        Self { at: instant, of_request: None, is_only_of_request: false }
    }

    /// The time, as for `tokio::time::timeout_at(deadline.instant().into(), ..)`.
    #[must_use]
    pub fn instant(&self) -> Instant {
        self.running_limit().map_or(self.at, |(at, _)| at.min(self.at))
    }

    /// The time that is left, which is zero once it has passed.
    #[must_use]
    pub fn remaining(&self) -> Duration {
        self.instant().saturating_duration_since(now())
    }

    /// Whether no time is left.
    #[must_use]
    pub fn has_passed(&self) -> bool {
        self.remaining().is_zero()
    }

    /// Whether it was the deadline of a request that has been answered. It then limits nothing, and
    /// has about 30 years remaining.
    #[must_use]
    pub fn has_ended(&self) -> bool {
        self.is_only_of_request && self.running_limit().is_none()
    }

    fn running_limit(&self) -> Option<(Instant, Ticket)> {
        self.of_request.filter(|(_, ticket)| ticket.is_valid())
    }

    fn shorten_to(&mut self, outer: &Self) {
        let limits = self.running_limit().into_iter().chain(outer.running_limit());
        self.of_request = limits.min_by_key(|(at, _)| *at);
        self.at = self.at.min(outer.at);
        self.is_only_of_request &= outer.is_only_of_request;
    }
}

impl RequestClock {
    /// `deadline`, for as long as this clock runs.
    pub fn limit(&self, deadline: Deadline) -> Deadline {
        let at = deadline.instant();
        let never = at.checked_add(LONGEST).unwrap_or(at);
        Deadline { at: never, of_request: Some((at, self.0)), is_only_of_request: true }
    }
}

/// What is installed when `value` is put over `outer`: `value` itself, unless it is a deadline that
/// comes after the one there.
#[inline]
pub(crate) fn admit<T: 'static>(mut value: T, outer: &Frame) -> T {
    if let Some(inner) = downcast_mut::<T, Deadline>(&mut value) {
        if let Some(outer) = outer.get::<Deadline>() {
            inner.shorten_to(outer);
        }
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
