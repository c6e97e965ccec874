//! Other libraries' thread-locals, which go along wherever a task or job takes the context.

use std::any::{Any, TypeId};
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::growing::GrowingList;
use crate::place::Place;
use crate::raw::Frame;

/// Has every task and job that takes the context along take a thread-local along too, such as the
/// current `tracing` span or Sentry's hub. Call it at start-up; it holds for the whole process.
///
/// `capture` runs where the work is spawned, tied with `in_current_context`, or put in an
/// [`Envelope`](crate::Envelope). `enter` runs before each poll or call of that work, and its guard
/// is dropped afterwards. Nothing is captured under [`detached`](crate::detached), and a spawned
/// `isolate` entry lets go after its first poll. A second call with the same `T` does nothing.
///
/// ```
/// use std::cell::Cell;
///
/// use context_runtime::{carry_thread_local, spawn_blocking};
///
/// thread_local!(static LEVEL: Cell<u8> = const { Cell::new(0) });
///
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
    T: Send + Sync + 'static,
    G: 'static,
{
    let id = TypeId::of::<T>();
    let capture =
        move |earlier| Locals(Some(Arc::new(Box::new(Local { value: capture(), enter, earlier }))));
    let carrier = Carrier { id, capture: Box::new(capture) };
    let _first_call_wins = CARRIERS.push_unless(|known| known.id == id, carrier, |it| it);
}

static CARRIERS: GrowingList<Carrier> = GrowingList::new();

struct Carrier {
    id: TypeId,
    /// Adds its thread-local to those that have been captured so far.
    capture: Box<dyn Fn(Locals) -> Locals + Send + Sync>,
}

struct Local<T, G> {
    value: T,
    enter: fn(&T) -> G,
    earlier: Locals,
}

// The value is only ever shown to `enter`, and the user's closure must keep its auto traits.
impl<T, G> RefUnwindSafe for Local<T, G> {}

trait Enter: Send + Sync + RefUnwindSafe {
    fn enter(&self) -> Box<dyn Any>;
}

impl<T: Send + Sync, G: 'static> Enter for Local<T, G> {
    fn enter(&self) -> Box<dyn Any> {
        let earlier = self.earlier.enter();
        // A tuple is dropped from the left, so the last to be entered is the first to be left.
        Box::new(((self.enter)(&self.value), earlier))
    }
}

/// The thread-locals as they were at one moment. The box keeps it to one word in every task.
#[derive(Clone, Default)]
pub struct Locals(Option<Arc<Box<dyn Enter>>>);

/// Leaves the thread-locals when it is dropped.
pub(crate) type Entered = Option<Box<dyn Any>>;

impl Locals {
    pub(crate) const NONE: Self = Self(None);

    #[inline]
    pub(crate) fn capture() -> Self {
        #[cold]
        #[inline(never)]
        fn capture_all() -> Locals {
            let is_detached = Frame::current().is_empty() && Place::current() != Place::ROOT;
            let carriers = CARRIERS.iter().filter(|_| !is_detached);
            carriers.fold(Locals::NONE, |earlier, carrier| (carrier.capture)(earlier))
        }

        if CARRIERS.is_empty() {
            Self::NONE
        } else {
            capture_all()
        }
    }

    #[inline]
    pub(crate) fn enter(&self) -> Entered {
        self.0.as_ref().map(|local| local.enter())
    }
}

impl fmt::Debug for Locals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Locals").finish_non_exhaustive()
    }
}
