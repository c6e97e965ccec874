//! The whole context as a value.

use std::any::TypeId;
use std::fmt;

use crate::bound::Bound;
use crate::locals::Locals;
use crate::place::Place;
use crate::raw::{Effect, Frame, Lease, Ref};
use crate::scoped::open;
use crate::startup::type_names;

/// A whole context, as an immutable value that is cheap to clone and can cross threads.
///
/// Process-wide defaults are not part of it. `Debug` prints its types, never their values.
///
/// ```
/// use context_runtime::{sync_scope, try_get, Snapshot};
///
/// struct Tenant(&'static str);
///
/// let snapshot = sync_scope(Tenant("acme"), Snapshot::current);
/// let worker = std::thread::spawn(move || snapshot.run(|| try_get::<Tenant>().unwrap().0));
/// assert_eq!(worker.join().unwrap(), "acme");
/// ```
#[derive(Clone)]
#[must_use = "a snapshot does nothing until you `run` or `bind` with it"]
pub struct Snapshot(pub(crate) Frame);

impl Snapshot {
    /// The context that is current here.
    ///
    /// ```
    /// # use context_runtime::{sync_scope, Snapshot};
    /// let snapshot = sync_scope(7_u8, Snapshot::current);
    /// assert_eq!(*snapshot.get::<u8>().unwrap(), 7);
    /// ```
    #[inline]
    pub fn current() -> Self {
        mark!(takes_snapshot);
        Self(Frame::current())
    }

    /// A context with no values. This is also the `Default`.
    ///
    /// ```
    /// # use context_runtime::Snapshot;
    /// assert!(Snapshot::empty().get::<u8>().is_none());
    /// ```
    #[inline]
    pub const fn empty() -> Self {
        mark!(empties_snapshot);
        Self(Frame::EMPTY)
    }

    /// A copy with `value` added, shadowing any value of its type.
    ///
    /// ```
    /// # use context_runtime::Snapshot;
    /// let first = Snapshot::empty().with(1_u8);
    /// let second = first.with(2_u8);
    /// assert_eq!((*first.get::<u8>().unwrap(), *second.get::<u8>().unwrap()), (1, 2));
    /// ```
    #[inline]
    pub fn with<T: Send + Sync + 'static>(&self, value: T) -> Self {
        mark!(adds_to_snapshot::<T>);
        Self(self.0.clone().with(value))
    }

    /// A copy that neither shows a `T` nor keeps it alive.
    ///
    /// ```
    /// # use context_runtime::Snapshot;
    /// let snapshot = Snapshot::empty().with(1_u8).with('a').without::<u8>();
    /// assert!(snapshot.get::<u8>().is_none() && snapshot.get::<char>().is_some());
    /// ```
    pub fn without<T: Send + Sync + 'static>(&self) -> Self {
        mark!(removes_from_snapshot::<T>);
        let unwanted = TypeId::of::<T>();
        if !self.0.contains(unwanted) {
            return self.clone();
        }
        Self(Frame::gather(self.0.values().filter(|value| value.type_id() != unwanted)))
    }

    /// A copy that also has those of `fallback`'s values whose types it lacks.
    ///
    /// ```
    /// # use context_runtime::Snapshot;
    /// let both = Snapshot::empty().with(1_u8).or(&Snapshot::empty().with(2_u8).with('a'));
    /// assert_eq!((*both.get::<u8>().unwrap(), *both.get::<char>().unwrap()), (1, 'a'));
    /// ```
    pub fn or(&self, fallback: &Self) -> Self {
        mark!(joins_snapshots);
        Self(Frame::gather(self.0.values().chain(fallback.0.values())))
    }

    /// The `T` in this snapshot. Unlike [`try_get`](crate::try_get), it ignores defaults.
    ///
    /// ```
    /// # use context_runtime::Snapshot;
    /// assert_eq!(*Snapshot::empty().with('a').get::<char>().unwrap(), 'a');
    /// ```
    #[inline]
    #[must_use]
    pub fn get<T: Send + Sync + 'static>(&self) -> Option<Ref<T>> {
        Ref::from_frame(&self.0)
    }

    /// Calls `work` under this context. A closure that was made in another scope keeps its own.
    ///
    /// ```
    /// # use context_runtime::{try_get, Snapshot};
    /// let snapshot = Snapshot::empty().with('a');
    /// assert_eq!(snapshot.run(|| *try_get::<char>().unwrap()), 'a');
    /// ```
    #[inline]
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        mark!(runs_snapshot);
        let mut context = Lease::new(self.0.clone(), Place::fresh());
        open(&mut context, Place::current(), Effect::Replaces, work)
    }

    /// Wraps a future, stream, sink or iterator so that it runs and drops under this context.
    ///
    /// ```
    /// # use context_runtime::{try_get, Snapshot};
    /// let reads = std::iter::repeat_with(|| *try_get::<char>().unwrap());
    /// assert_eq!(Snapshot::empty().with('a').bind(reads).next(), Some('a'));
    /// ```
    #[inline]
    pub fn bind<T>(&self, inner: T) -> Bound<T> {
        mark!(wraps_with_snapshot::<crate::scoped::Scoped<T, crate::bound::Exact>>);
        Bound::to(self.0.clone(), Locals::NONE, inner)
    }
}

impl Default for Snapshot {
    #[inline]
    fn default() -> Self {
        mark!(empties_snapshot);
        Self::empty()
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut types: Vec<&str> = type_names(&self.0).collect();
        types.sort_unstable();
        f.debug_tuple("Snapshot").field(&types).finish()
    }
}
