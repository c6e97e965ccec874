//! Reading values, and the panic when one is missing.

use std::any::TypeId;
use std::fmt;

use crate::scope::defaults;
use crate::store::{Frame, Ref, Value};

/// Reads the current `T`, or else its process-wide default. It works anywhere and never panics.
///
/// ```
/// use context_runtime::{sync_scope, try_get};
///
/// struct RequestId(u64);
///
/// assert!(try_get::<RequestId>().is_none());
/// sync_scope(RequestId(7), || assert_eq!(try_get::<RequestId>().unwrap().0, 7));
/// ```
#[inline]
#[must_use]
pub fn try_get<T: Send + Sync + 'static>() -> Option<Ref<T>> {
    mark!(probes::<T>);
    Ref::current_or(|| defaults::values().find(|value| value.type_id() == TypeId::of::<T>()))
}

/// Reads a value in the body of an annotated function, and returns a [`Ref`] to it.
///
/// It is a compile error unless the function installs or declares the type.
///
/// ```
/// use context_runtime::{context, entry_context};
///
/// struct RequestId(u64);
///
/// #[entry_context(init = RequestId(id))]
/// fn handle(id: u64) -> u64 {
///     context!(RequestId).0
/// }
///
/// assert_eq!(handle(7), 7);
/// ```
#[macro_export]
macro_rules! context {
    ($type:ty $(,)?) => {
        $crate::__private::if_checked_by_build!(($crate::__private::read_unproven::<$type>(
            ::core::any::type_name_of_val(&|| ())
        ))($crate::__private::read::<$type, _>(
            ::core::any::type_name_of_val(&|| ())
        )))
    };
    ($($other:tt)*) => {
        ::core::compile_error!("`context!` takes one type: write `context!(Type)`")
    };
}

#[cold]
#[inline(never)]
#[track_caller]
pub(crate) fn missing(wanted: &str, function: &str) -> ! {
    let function = function.trim_end_matches("::{{closure}}");
    let frame = Frame::current();
    let mut present: Vec<&str> = frame.values().map(Value::type_name).collect();
    present.extend(defaults::values().map(Value::type_name));
    present.sort_unstable();
    present.dedup();
    let present = match present.as_slice() {
        [] => "none".to_owned(),
        names => format!("`{}`", names.join("`, `")),
    };
    panic!(
        "missing context `{wanted}` in `{function}`\n\
         types present: {present}\n\
         fix: install it in a caller with `#[entry_context(init = ...)]` or `scope`. \
         Work that runs on another task or thread takes it along with our `spawn`, \
         `.in_current_context()` or `in_current_context!`. \
         A server's own tasks do not inherit from `main`: add `global` to the entry there, \
         or use an inheriting layer from `context-tower`."
    )
}

impl<T: fmt::Debug> fmt::Debug for Ref<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: fmt::Display> fmt::Display for Ref<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T> AsRef<T> for Ref<T> {
    fn as_ref(&self) -> &T {
        self
    }
}
