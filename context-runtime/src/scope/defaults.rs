//! Process-wide values, read when no scope holds their type.

use std::any::TypeId;

use crate::growing::GrowingList;
use crate::store::{Frame, Value};
use crate::types::assert_not_a_ref;

static DEFAULTS: GrowingList<Value> = GrowingList::new();

pub(crate) fn values() -> impl Iterator<Item = &'static Value> {
    DEFAULTS.iter()
}

pub(crate) fn get<T: 'static>() -> Option<&'static T> {
    values().find_map(Value::downcast)
}

/// Adds the value that `erase` makes from `source`, or gives `source` back if `T` has a default.
pub(crate) fn set<T: 'static, S>(source: S, erase: fn(S) -> Value) -> Result<(), S> {
    DEFAULTS.push_unless(|known| known.type_id() == TypeId::of::<T>(), source, erase)
}

/// Sets the value that is read, anywhere in the process, when no scope holds a `T`.
///
/// A default is never dropped, and rustc does not learn of it.
///
/// # Errors
///
/// Returns `value` if `T` has a default already.
///
/// # Panics
///
/// If `value` is a [`Ref`](crate::Ref), which no read of the type inside it would find.
///
/// ```
/// use context_runtime::{set_default, sync_scope, try_get};
///
/// #[derive(Debug, PartialEq)]
/// struct Locale(&'static str);
///
/// assert_eq!(set_default(Locale("en")), Ok(()));
/// assert_eq!(set_default(Locale("de")), Err(Locale("de")));
/// assert_eq!(try_get::<Locale>().unwrap().0, "en");
/// assert_eq!(sync_scope(Locale("fr"), || try_get::<Locale>().unwrap().0), "fr");
/// ```
#[track_caller]
pub fn set_default<T: Send + Sync + 'static>(value: T) -> Result<(), T> {
    mark!(sets_default::<T>);
    assert_not_a_ref::<T>();
    set::<T, T>(value, |value| {
        let frame = Frame::EMPTY.with(value);
        frame.newest().expect("the value was just added").clone()
    })
}
