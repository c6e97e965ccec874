//! Closures from a program's start-up, which serve many requests and see each one's values.

use std::any::TypeId;

use crate::executor::may_steal_jobs;
use crate::init::InitsAbove;
use crate::place::Place;
use crate::raw::{Frame, Link, Ref, Value};
use crate::request::RequestMark;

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
