//! The capture of a closure that is written in an `init`.
//!
//! Such a closure is often a callback inside the value, which code far below the entry calls, or
//! every request. It must see its caller's values, and must not keep an old context alive. Yet the
//! compiler promised it some types wherever it runs. So it adds those to its caller's context.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::context::Restored;
use crate::place::Place;
use crate::proof::TypeList;
use crate::raw::{covering, Capture, Frame, Lease, Ref};

/// Shared by the closures of one `init`.
#[derive(Clone, Debug)]
pub struct InitCapture {
    capture: Arc<Mutex<Capture>>,
    /// Every request may call them, as those of `main` and of a `global` value.
    is_for_all: bool,
}

/// The context value by which a closure knows that its caller is below its entry.
#[derive(Debug)]
pub(crate) struct InitsAbove(Vec<Weak<Mutex<Capture>>>);

impl InitCapture {
    pub fn now(is_for_all: bool) -> Self {
        mark!(captures);
        Self { capture: Arc::new(Mutex::new(Capture::now())), is_for_all }
    }

    /// No user code runs under this lock.
    fn lock(&self) -> MutexGuard<'_, Capture> {
        self.capture.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the `init`. The closures that outlive it keep only the types in `Proved`. Returns the
    /// value to install if there are any.
    pub(crate) fn narrow<Proved: TypeList>(self) -> Option<InitsAbove> {
        if Arc::strong_count(&self.capture) == 1 {
            return None;
        }
        let all = self.lock().frame.clone();
        self.lock().frame = Frame::gather(all.values().filter(|it| Proved::contains(it.type_id())));

        let above = Ref::<InitsAbove>::from_frame(&Frame::current());
        let alive = above.iter().flat_map(|it| &it.0).filter(|it| it.strong_count() > 0);
        Some(InitsAbove(alive.cloned().chain([Arc::downgrade(&self.capture)]).collect()))
    }

    /// The first statement of a closure. Its own values win only over a stranger's.
    pub fn enter(&self) -> Restored {
        mark!(enters);
        let (own, current) = (self.lock().clone(), Frame::current());
        let is_listed = |above: Ref<InitsAbove>| {
            above.0.iter().any(|listed| listed.as_ptr() == Arc::as_ptr(&self.capture))
        };
        if own.is_current() || own.frame.is_empty() {
            Restored::NOTHING
        } else if self.is_for_all
            || covering(own.place).is_some()
            || Ref::from_frame(&current).is_some_and(is_listed)
        {
            own.switch_for(own.beneath_current())
        } else {
            let both = Frame::gather(own.frame.values().chain(current.values()));
            Restored::to(Lease::new(both, Place::fresh()).make_current())
        }
    }
}
