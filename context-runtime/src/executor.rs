//! What executors and pools can tell us about the code that is running.

/// Tells tokio's tasks apart. All code outside them has the default id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TaskId(#[cfg(feature = "tokio")] Option<tokio::task::Id>);

impl TaskId {
    #[inline]
    pub(crate) fn current() -> Self {
        Self(
            #[cfg(feature = "tokio")]
            tokio::task::try_id(),
        )
    }
}

/// Whether this thread is one of rayon's, which run one job in the middle of another.
#[cfg(feature = "rayon")]
#[inline]
pub(crate) fn may_steal_jobs() -> bool {
    rayon_core::current_thread_index().is_some()
}

/// Without the feature, only a tokio task is known not to be on such a thread.
#[cfg(not(feature = "rayon"))]
#[inline]
pub(crate) fn may_steal_jobs() -> bool {
    TaskId::current() == TaskId::default()
}
