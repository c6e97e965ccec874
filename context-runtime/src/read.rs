//! Reading values, and the panic when one is missing.

use std::any::{type_name, TypeId};
use std::fmt;

use crate::proof::{ContextValue, InScope};
use crate::raw::{Fallback, Frame, Hold, Path, Ref, Value};
use crate::{defaults, startup};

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
        $crate::__private::read::<$type, _>(::core::any::type_name_of_val(&|| ()))
    };
    ($($other:tt)*) => {
        ::core::compile_error!("`context!` takes one type: write `context!(Type)`")
    };
}

/// `closure` is the type name of a closure, which starts with the path of its function.
#[inline]
#[track_caller]
pub fn read<T: ContextValue + InScope<P>, P>(closure: &'static str) -> Ref<T> {
    mark!(reads::<T>);
    match try_get() {
        Some(value) => value,
        None => missing(type_name::<T>(), closure),
    }
}

/// Keeps the value of a `#[context]` parameter alive.
#[derive(Default)]
#[doc(hidden)]
pub struct Held<P: Path = ()>(Hold<P>);

#[doc(hidden)]
impl Held {
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// For a function with no `.await`.
    #[inline]
    pub fn on_stack() -> Held<bool> {
        Held::default()
    }
}

#[doc(hidden)]
impl<P: Path> Held<P> {
    #[inline(always)]
    pub fn optional<T: ContextValue>(&mut self) -> Option<&T> {
        mark!(probes::<T>);
        self.0.current_or(Optional)
    }

    #[inline(always)]
    #[track_caller]
    pub fn required<T: ContextValue>(&mut self, function: &'static str) -> &T {
        mark!(reads::<T>);
        self.0.current_or(RequiredIn(function))
    }
}

struct Optional;

impl<'a, T: 'static> Fallback<'a, T> for Optional {
    type Found = Option<&'a T>;

    fn fall_back(self) -> Option<&'a T> {
        defaults::get()
    }
}

struct RequiredIn(&'static str);

impl<'a, T: 'static> Fallback<'a, T> for RequiredIn {
    type Found = &'a T;

    fn fall_back(self) -> &'a T {
        match defaults::get() {
            Some(value) => value,
            None => missing(type_name::<T>(), self.0),
        }
    }
}

impl<P: Path> fmt::Debug for Held<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Held").finish_non_exhaustive()
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn missing(wanted: &str, function: &str) -> ! {
    let function = function.trim_end_matches("::{{closure}}");
    let frame = Frame::current();
    let mut present: Vec<&str> = startup::type_names(&frame).collect();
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
         Code without attributes hands it to a task with `spawn` or `.in_current_context()`. \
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
