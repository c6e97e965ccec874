//! Other libraries' thread-locals, which go along wherever a task or job takes the context.

use std::any::{Any, TypeId};
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::growing::GrowingList;

/// Has every task and job that takes the context along take a thread-local along too, such as the
/// current `tracing` span or Sentry's hub. Call it at start-up; it holds for the whole process.
///
/// `capture` runs wherever a [`Snapshot`](crate::Snapshot) is taken, which is also where work is
/// spawned, bound or put in an [`Envelope`](crate::Envelope). `enter` runs before each poll or call of that work, and its guard
/// is dropped afterwards. [`detached`](crate::detached) enters `T::default()`, which stands for
/// "none", and a spawned `isolate` entry lets go after its first poll. A second call with the same
/// `T` does nothing.
///
/// ```
/// use std::cell::Cell;
///
/// use context_runtime::{carry_thread_local, spawn_blocking};
///
/// thread_local!(static LEVEL: Cell<u8> = const { Cell::new(0) });
///
/// #[derive(Default)]
/// struct Level(u8);
/// struct Restore(u8);
///
/// impl Drop for Restore {
///     fn drop(&mut self) {
///         LEVEL.set(self.0);
///     }
/// }
///
/// # #[tokio::main] async fn main() {
/// carry_thread_local(|| Level(LEVEL.get()), |level| Restore(LEVEL.replace(level.0)));
///
/// LEVEL.set(3);
/// assert_eq!(spawn_blocking(|| LEVEL.get()).await.unwrap(), 3);
/// # }
/// ```
pub fn carry_thread_local<T, G>(capture: fn() -> T, enter: fn(&T) -> G)
where
    T: Default + Send + Sync + 'static,
    G: 'static,
{
    carry_and_tell(capture, enter, |_| {}, |_| None);
}

/// Also calls `on_abort` when a future that has the value is dropped before it has finished, and
/// `on_let_go` when a task lets its spawner's context go. The task keeps what that returns.
pub(crate) fn carry_and_tell<T, G>(
    capture: fn() -> T,
    enter: fn(&T) -> G,
    on_abort: fn(&T),
    on_let_go: fn(&T) -> Option<T>,
) where
    T: Default + Send + Sync + 'static,
    G: 'static,
{
    let id = TypeId::of::<T>();
    let add = move |earlier, source| {
        let value = match source {
            Source::Thread => capture(),
            Source::Default => T::default(),
        };
        Locals::of(Local { value, enter, on_abort, on_let_go, earlier })
    };
    let carrier = Carrier { id, add: Box::new(add) };
    let _first_call_wins = CARRIERS.push_unless(|known| known.id == id, carrier, |it| it);
}

static CARRIERS: GrowingList<Carrier> = GrowingList::new();

struct Carrier {
    id: TypeId,
    /// Adds its thread-local to those that have been captured so far.
    add: Box<dyn Fn(Locals, Source) -> Locals + Send + Sync>,
}

#[derive(Clone, Copy)]
enum Source {
    Thread,
    Default,
}

struct Local<T, G> {
    value: T,
    enter: fn(&T) -> G,
    on_abort: fn(&T),
    on_let_go: fn(&T) -> Option<T>,
    earlier: Locals,
}

// The value is only ever shown to `enter`, and the user's closure must keep its auto traits.
impl<T, G> RefUnwindSafe for Local<T, G> {}

trait Enter: Send + Sync + RefUnwindSafe {
    fn enter(&self) -> Box<dyn Any>;
    fn abort(&self);
    fn let_go(&self) -> Locals;
}

impl<T: Send + Sync + 'static, G: 'static> Enter for Local<T, G> {
    fn enter(&self) -> Box<dyn Any> {
        let earlier = self.earlier.enter();
        // A tuple is dropped from the left, so the last to be entered is the first to be left.
        Box::new(((self.enter)(&self.value), earlier))
    }

    fn abort(&self) {
        (self.on_abort)(&self.value);
        self.earlier.abort();
    }

    fn let_go(&self) -> Locals {
        let earlier = self.earlier.let_go();
        match (self.on_let_go)(&self.value) {
            Some(value) => Locals::of(Self { value, earlier, ..*self }),
            None => earlier,
        }
    }
}

/// The thread-locals as they were at one moment. The box keeps it to one word in every task.
#[derive(Clone, Default)]
pub struct Locals(Option<Arc<Box<dyn Enter>>>);

/// Leaves the thread-locals when it is dropped.
pub(crate) type EnteredLocals = Option<Box<dyn Any>>;

impl Locals {
    pub(crate) const NONE: Self = Self(None);

    fn of(last: impl Enter + 'static) -> Self {
        Self(Some(Arc::new(Box::new(last))))
    }

    #[inline]
    pub(crate) fn capture() -> Self {
        Self::from(Source::Thread)
    }

    /// Entering these hides the thread's own.
    #[inline]
    pub(crate) fn defaults() -> Self {
        Self::from(Source::Default)
    }

    #[inline]
    fn from(source: Source) -> Self {
        #[cold]
        #[inline(never)]
        fn all(source: Source) -> Locals {
            CARRIERS.iter().fold(Locals::NONE, |earlier, carrier| (carrier.add)(earlier, source))
        }

        if CARRIERS.is_empty() {
            Self::NONE
        } else {
            all(source)
        }
    }

    #[inline]
    pub(crate) fn is_none(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub(crate) fn enter(&self) -> EnteredLocals {
        self.0.as_ref().map(|local| local.enter())
    }

    #[inline]
    fn abort(&self) {
        if let Some(local) = &self.0 {
            local.abort();
        }
    }

    fn let_go(&self) -> Self {
        self.0.as_ref().map_or(Self::NONE, |local| local.let_go())
    }
}

/// The thread-locals of work that is polled. They are told if it is dropped in the middle of a wait.
#[derive(Clone, Debug)]
pub(super) struct PolledLocals {
    locals: Locals,
    pub(super) is_suspended: bool,
}

impl PolledLocals {
    #[inline]
    pub(super) fn new(locals: Locals) -> Self {
        Self { locals, is_suspended: false }
    }

    #[inline]
    pub(super) fn enter(&self) -> EnteredLocals {
        self.locals.enter()
    }

    pub(super) fn let_go(&mut self) {
        self.locals = self.locals.let_go();
    }
}

impl Drop for PolledLocals {
    #[inline]
    fn drop(&mut self) {
        if self.is_suspended {
            self.locals.abort();
        }
    }
}

impl fmt::Debug for Locals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Locals").finish_non_exhaustive()
    }
}
