//! Process-wide values, read when no scope holds their type.

use std::iter::successors;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::raw::{Frame, Value};

/// The list only grows, so readers take no lock.
struct Default {
    value: Value,
    next: OnceLock<Box<Default>>,
}

static FIRST: OnceLock<Box<Default>> = OnceLock::new();

fn list() -> impl Iterator<Item = &'static Default> {
    successors(FIRST.get(), |default| default.next.get()).map(Box::as_ref)
}

pub(crate) fn values() -> impl Iterator<Item = &'static Value> {
    list().map(|default| &default.value)
}

pub(crate) fn get<T: 'static>() -> Option<&'static T> {
    values().find_map(Value::downcast)
}

/// Adds the value that `erase` makes from `source`, or gives `source` back if `T` has a default.
pub(crate) fn set<T: 'static, S>(source: S, erase: fn(S) -> Value) -> Result<(), S> {
    static WRITER: Mutex<()> = Mutex::new(());
    let _writer = WRITER.lock().unwrap_or_else(PoisonError::into_inner);
    if get::<T>().is_some() {
        return Err(source);
    }
    list()
        .last()
        .map_or(&FIRST, |last| &last.next)
        .get_or_init(|| Box::new(Default { value: erase(source), next: OnceLock::new() }));
    Ok(())
}

/// Sets the value that is read, anywhere in the process, when no scope holds a `T`.
///
/// A default is never dropped, and proves nothing to the compiler.
///
/// # Errors
///
/// Returns `value` if `T` has a default already.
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
pub fn set_default<T: Send + Sync + 'static>(value: T) -> Result<(), T> {
    mark!(sets_default::<T>);
    set::<T, T>(value, |value| {
        let frame = Frame::EMPTY.with(value);
        frame.newest().expect("the value was just added").clone()
    })
}
