//! Closures from a program's start-up, which serve many requests and see each one's values.

use std::any::TypeId;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::executor::may_steal_jobs;
use crate::init::InitsAbove;
use crate::place::Place;
use crate::raw::{Frame, Link, Ref, Value};

/// Where a layer was made.
#[derive(Clone, Copy, Debug)]
pub struct Origin(Place);

impl Origin {
    pub fn here() -> Self {
        Self(Place::current())
    }
}

/// The context value by which layers know a request. It goes wherever the request's context does.
#[derive(Debug)]
pub struct RequestMark {
    id: u64,
    /// Where the request's layers were made. Nearly always that is one place, and no allocation.
    first_origin: Place,
    other_origins: Vec<Place>,
}

impl RequestMark {
    pub fn new(Origin(first_origin): Origin) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT.fetch_add(1, Relaxed), first_origin, other_origins: Vec::new() }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// The mark for when this request has met a layer from `origin` too, if that changes it.
    pub fn meeting(&self, Origin(origin): Origin) -> Option<Self> {
        (!self.is_served_from(origin))
            .then(|| Self { other_origins: [&self.other_origins[..], &[origin]].concat(), ..*self })
    }

    fn is_served_from(&self, place: Place) -> bool {
        place.is_main() || place == self.first_origin || self.other_origins.contains(&place)
    }
}

/// Whether a closure that was written in `place` should see the current values over its own.
pub(crate) fn defers_to_caller(place: Place) -> bool {
    let mark = || Ref::<RequestMark>::from_frame(&Frame::current());
    (place.is_main() || mark().is_some_and(|mark| mark.is_served_from(place)))
        && is_called_on_purpose()
}

/// Not from another task or a stolen job, for which the current values are there by chance.
pub(crate) fn is_called_on_purpose() -> bool {
    Link::is_any_open_in_this_task() && !may_steal_jobs()
}

/// The names of the types that users installed in `frame`.
pub(crate) fn type_names(frame: &Frame) -> impl Iterator<Item = &'static str> + '_ {
    frame.values().filter(|value| !is_ours(value.type_id())).map(Value::type_name)
}

/// Whether values of this type are the library's own notes in a context.
pub(crate) fn is_ours(type_id: TypeId) -> bool {
    [TypeId::of::<RequestMark>(), TypeId::of::<InitsAbove>()].contains(&type_id)
}
