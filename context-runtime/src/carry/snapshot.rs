//! The whole context as a value.

use std::any::TypeId;
use std::fmt;

use super::locals::{EnteredLocals, Locals};
use crate::scope::{frame_with, frame_with_shared, run, Open, Rank, TaskId};
use crate::store::{Frame, Lease, Ref, Value};
use crate::types::{assert_not_a_ref, NotAFuture, NotARef};

/// A whole context, as an immutable value that is cheap to clone and can cross threads.
///
/// It includes the [thread-locals](crate::carry_thread_local) that are carried with the context.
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
pub struct Snapshot {
    pub(crate) frame: Frame,
    pub(super) locals: Locals,
}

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
        Self { frame: Frame::current(), locals: Locals::capture() }
    }

    /// A context with no values. It leaves carried thread-locals as it finds them. This is also the
    /// `Default`.
    ///
    /// ```
    /// # use context_runtime::Snapshot;
    /// assert!(Snapshot::empty().get::<u8>().is_none());
    /// ```
    #[inline]
    pub const fn empty() -> Self {
        mark!(empties_snapshot);
        Self::of_values(Frame::EMPTY)
    }

    #[inline]
    pub(crate) const fn of_values(frame: Frame) -> Self {
        Self { frame, locals: Locals::NONE }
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
    #[track_caller]
    pub fn with<T, ForARefUseWithShared>(&self, value: T) -> Self
    where
        T: Send + Sync + 'static,
        T: NotARef<ForARefUseWithShared>, // For a `Ref`, use `with_shared`.
    {
        mark!(adds_to_snapshot::<T>);
        assert_not_a_ref::<T>();
        Self { frame: frame_with(self.frame.clone(), value), locals: self.locals.clone() }
    }

    /// A copy with the value that `value` points to. Both contexts then share that one value.
    ///
    /// ```
    /// # use context_runtime::Snapshot;
    /// let saved = Snapshot::empty().with(1_u8).get::<u8>().unwrap();
    /// let snapshot = Snapshot::empty().with(2_u8).with_shared(saved);
    /// assert_eq!(*snapshot.get::<u8>().unwrap(), 1);
    /// ```
    pub fn with_shared<T: Send + Sync + 'static>(&self, value: impl Into<Ref<T>>) -> Self {
        mark!(adds_to_snapshot::<T>);
        let frame = frame_with_shared(self.frame.clone(), Ref::erased(&value.into()));
        Self { frame, locals: self.locals.clone() }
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
        self.only(|ty| ty != TypeId::of::<T>())
    }

    pub(crate) fn only(&self, is_kept: impl Fn(TypeId) -> bool) -> Self {
        if self.frame.values().all(|value| is_kept(value.type_id())) {
            return self.clone();
        }
        let kept = self.frame.values().filter(|value| is_kept(value.type_id()));
        Self { frame: Frame::gather(kept), locals: self.locals.clone() }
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
        let frame = Frame::gather(self.frame.values().chain(fallback.frame.values()));
        let locals = if self.locals.is_none() { &fallback.locals } else { &self.locals };
        Self { frame, locals: locals.clone() }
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
        Ref::from_frame(&self.frame)
    }

    /// Calls `work` under this context.
    ///
    /// The compiler refuses a `work` that returns a future. Use [`bind`](Self::bind) for that.
    ///
    /// ```
    /// # use context_runtime::{try_get, Snapshot};
    /// let snapshot = Snapshot::empty().with('a');
    /// assert_eq!(snapshot.run(|| *try_get::<char>().unwrap()), 'a');
    /// ```
    #[inline]
    pub fn run<R, ForAFutureUseBind>(&self, work: impl FnOnce() -> R) -> R
    where
        R: NotAFuture<ForAFutureUseBind>, // For a future, use `snapshot.bind(future)`.
    {
        run_under(self, work)
    }
}

/// Calls `work` with no context, and none of the [thread-locals](crate::carry_thread_local) that go
/// with it. Process-wide defaults stay readable.
///
/// Use it to start work that outlives the current request and should not keep it alive. The
/// compiler refuses a `work` that returns a future, and a `JoinHandle` is one: end the spawn with a
/// `;`, or spawn `detached(Snapshot::current).bind(future)`.
///
/// ```
/// use context_runtime::{detached, sync_scope, try_get};
///
/// struct Tenant;
///
/// sync_scope(Tenant, || {
///     assert!(detached(try_get::<Tenant>).is_none());
///     assert!(try_get::<Tenant>().is_some());
/// });
/// ```
#[inline]
pub fn detached<R, ForAFutureUseSnapshotEmptyBind>(work: impl FnOnce() -> R) -> R
where
    R: NotAFuture<ForAFutureUseSnapshotEmptyBind>, // For a future, use `Snapshot::empty().bind(future)`. After a spawn, add a `;`.
{
    mark!(runs_detached);
    run_under(&Snapshot { locals: Locals::defaults(), ..Snapshot::empty() }, work)
}

/// [`Snapshot::current`] without the carried thread-locals.
#[inline]
pub fn current_values() -> Snapshot {
    mark!(takes_snapshot);
    Snapshot::of_values(Frame::current())
}

/// [`Snapshot::run`] for a caller that will run a returned future under the snapshot too.
#[inline]
pub fn run_under<R>(snapshot: &Snapshot, work: impl FnOnce() -> R) -> R {
    mark!(runs_snapshot);
    let _locals = snapshot.locals.enter();
    run(&mut Lease::new(snapshot.frame.clone()), TaskId::current(), Rank::chosen(), work)
}

/// Keeps a snapshot current until it is dropped, for the body of a user's closure.
#[derive(Debug)]
pub struct Entered {
    _open: Open,
    _locals: EnteredLocals,
}

impl Entered {
    #[inline]
    pub(super) fn new(snapshot: &Snapshot, task: TaskId, rank: Rank) -> Self {
        let _locals = snapshot.locals.enter();
        Self { _open: Open::new(snapshot.frame.clone(), task, rank), _locals }
    }
}

/// The first statement of a closure in `in_current_context!`.
#[inline]
pub fn enter_snapshot(snapshot: &Snapshot) -> Entered {
    mark!(enters_snapshot);
    Entered::new(snapshot, TaskId::current(), Rank::chosen())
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
        let mut types: Vec<&str> = self.frame.values().map(Value::type_name).collect();
        types.sort_unstable();
        f.debug_tuple("Snapshot").field(&types).finish()
    }
}
