//! `#[context]` parameters.

use std::any::type_name;
use std::fmt;

use crate::read::missing;
use crate::scope::defaults;
use crate::store::{Borrow, Fallback, Path};
use crate::types::ContextValue;

/// Keeps the value of a `#[context]` parameter alive.
#[derive(Default)]
pub struct Parameter<P: Path = ()>(Borrow<P>);

impl Parameter {
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// For a function with no `.await`.
    #[inline]
    pub fn on_stack() -> Parameter<bool> {
        Parameter::default()
    }
}

impl<P: Path> Parameter<P> {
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

impl<P: Path> fmt::Debug for Parameter<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parameter").finish_non_exhaustive()
    }
}
