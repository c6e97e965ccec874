//! Finds out which type the compiler expects of an expression, before it checks the expression.
//!
//! An argument for `fn spawn<F: Future>(task: F)` can be wrapped. One for `fn spawn(stop: Receiver)`
//! can't, and may need the parameter's type to infer its own. A macro sees neither signature.

use std::future::Future;
use std::marker::PhantomData;
use std::ops::Deref;

use super::hint::Never;
use crate::carry::Task;

/// Learns the type as `E`, which is [`Never`] if any type will do.
#[derive(Debug)]
pub struct Expected<E>(PhantomData<fn() -> E>);

/// An expression that the compiler wants to be an `Asked<T>` tells what it knows of `T` so far.
#[derive(Debug)]
pub struct Asked<T>(PhantomData<fn() -> T>);

/// An `Asked<T>` that tells `$expected` the `T`, and leaves `T` as open as it was.
///
/// The `if` takes on the type that is expected of it, unless that is still unknown. Then its first
/// branch sets `E` to that. If `E` is unknown even so, looking up `settle` makes it `!`, which
/// coerces to anything. In a closure, that `!` does not make the code after it count as unreachable.
#[doc(hidden)]
#[macro_export]
macro_rules! __ask {
    ($expected:ident) => {
        $crate::__private::Asked::of(&|| if false { $expected.value() } else { $expected.settle() })
    };
}

/// `$value`, with `$expected` knowing the type that is expected of it.
#[doc(hidden)]
#[macro_export]
macro_rules! __expecting {
    ($expected:ident, $value:expr) => {{
        let $expected = $crate::__private::Expected::UNKNOWN;
        $crate::__private::Asked::pass($crate::__ask!($expected), $value)
    }};
}

impl<T> Asked<T> {
    #[inline]
    pub fn of(_never_called: &dyn Fn() -> T) -> Self {
        Self(PhantomData)
    }

    #[inline]
    pub fn pass(self, value: T) -> T {
        value
    }

    /// Asks for the type of a value, which the compiler may not know yet either.
    #[inline]
    pub fn like(_: &T, _: Self) {}
}

impl<E> Expected<E> {
    pub const UNKNOWN: Self = Self(PhantomData);

    pub fn value(&self) -> E {
        unreachable!()
    }
}

/// Any type will do.
#[derive(Debug)]
pub struct Open;

/// The callee is generic, and an earlier call has made its parameter a bound `F`.
#[derive(Debug)]
pub struct AnotherTask<F>(PhantomData<fn() -> F>);

/// It must be an `E`.
#[derive(Debug)]
pub struct Fixed<E>(PhantomData<fn() -> E>);

impl Expected<Never> {
    pub fn settle(&self) -> ! {
        unreachable!()
    }

    #[inline]
    pub fn answer(&self) -> Open {
        Open
    }
}

impl<F: Future> Expected<Task<F>> {
    #[inline]
    pub fn answer(&self) -> AnotherTask<F> {
        AnotherTask(PhantomData)
    }
}

impl<E> Deref for Expected<E> {
    type Target = Fixed<E>;

    #[inline]
    fn deref(&self) -> &Fixed<E> {
        &Fixed(PhantomData)
    }
}

impl<E> Fixed<E> {
    pub fn settle(&self) -> ! {
        unreachable!()
    }

    #[inline]
    pub fn answer(&self) -> Self {
        Self(PhantomData)
    }
}

// Each `take` or `call` lets the user's expression infer and coerce as it would have where it was written.

impl Open {
    #[inline]
    pub fn take<T>(&self, value: T) -> T {
        value
    }

    #[inline]
    pub fn call<T>(&self, body: impl FnOnce() -> T) -> T {
        body()
    }
}

impl<F> AnotherTask<F> {
    #[inline]
    pub fn take(&self, value: F) -> F {
        value
    }
}

impl<E> Fixed<E> {
    #[inline]
    pub fn take(&self, value: E) -> E {
        value
    }

    #[inline]
    pub fn call(&self, body: impl FnOnce() -> E) -> E {
        body()
    }
}
