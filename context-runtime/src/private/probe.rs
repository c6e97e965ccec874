//! What to do with an argument of a function that is named like `spawn`, and with the result of a
//! closure in `in_current_context!`. Types decide.
//!
//! Each probe has a `bind` for the types that it recognises, and dereferences to the next probe, so
//! method lookup takes the first that fits.

use std::future::Future;
use std::marker::PhantomData;
use std::ops::Deref;
use std::pin::Pin;

use super::expected::{AnotherTask, Expected, Fixed, Open};
use super::hint::Never;
use crate::carry::{bind_boxed, bind_task, Bound, ContextExt, Exact, Snapshot, Task};
use crate::store::Rebox;

/// `$argument`, bound to the current context if it is work and the callee can take it so.
///
/// `$wrap` binds a function without arguments. Only a closure that is written where the function's
/// type is known can be `Fn` or `FnOnce` just as that is.
#[doc(hidden)]
#[macro_export]
macro_rules! __spawned {
    ($probe:ident, $argument:expr, $wrap:expr) => {
        $crate::__expecting!(
            __expected,
            match __expected.answer().take($argument) {
                __argument => {
                    let __given = $crate::__private::Expected::UNKNOWN;
                    $crate::__private::Asked::like(&__argument, $crate::__ask!(__given));
                    __expected.answer().$probe(__given, &__argument).bind(__argument, $wrap)
                }
            }
        )
    };
}

/// The result of calling `$body`, bound exactly if it is a future and the caller can take it so.
#[doc(hidden)]
#[macro_export]
macro_rules! __bound_result {
    ($body:expr) => {
        $crate::__expecting!(
            __expected,
            match __expected.answer().call($body) {
                __result => {
                    let __given = $crate::__private::Expected::UNKNOWN;
                    $crate::__private::Asked::like(&__result, $crate::__ask!(__given));
                    __expected.answer().work(__given, &__result).bind_exactly(__result)
                }
            }
        )
    };
}

/// Declares a probe, and the one to try after it.
macro_rules! probe {
    ($(#[$doc:meta])* $name:ident => $next:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T>(PhantomData<fn() -> T>);

        impl<T> Deref for $name<T> {
            type Target = $next<T>;

            #[inline]
            fn deref(&self) -> &$next<T> {
                &$next(PhantomData)
            }
        }
    };
}
pub(super) use probe;

probe! {
    /// For a callee that takes any type: first the types that had better stay as they are.
    AnyWork => Unboxed
}
probe!(Unboxed => Callable);
probe!(Callable => Other);
probe! {
    /// For a callee that takes only this type.
    SameType => Other
}

#[derive(Debug)]
pub struct Other<T>(pub(super) PhantomData<fn() -> T>);

/// For `tokio::spawn`, which takes any future. Not asking keeps the usual case quick to compile.
#[inline]
pub fn task<T>(_: &T) -> Unboxed<T> {
    Unboxed(PhantomData)
}

impl Open {
    #[inline]
    pub fn work<G, T>(&self, _: Expected<G>, _: &T) -> AnyWork<G> {
        AnyWork(PhantomData)
    }

    /// For `thread::spawn`, whose argument is a job even if its type is not known yet.
    #[inline]
    pub fn job<G, T>(&self, _: Expected<G>, _: &T) -> Callable<T> {
        Callable(PhantomData)
    }
}

impl<F> AnotherTask<F> {
    #[inline]
    pub fn work<G>(&self, _: Expected<G>, _: &F) -> Unboxed<F> {
        Unboxed(PhantomData)
    }
}

impl<E> Fixed<E> {
    #[inline]
    pub fn work<G>(&self, _: Expected<G>, _: &E) -> SameType<E> {
        SameType(PhantomData)
    }

    #[inline]
    pub fn job<G>(&self, _: Expected<G>, _: &E) -> SameType<E> {
        SameType(PhantomData)
    }
}

macro_rules! leave {
    ($([$($generics:tt)*] $probe:ty;)*) => {$(
        impl<$($generics)*> $probe {
            #[inline]
            pub fn bind<A, W>(&self, argument: A, _: impl FnOnce(fn()) -> W) -> A {
                argument
            }

            #[inline]
            pub fn bind_exactly<A>(&self, result: A) -> A {
                result
            }
        }
    )*};
}

leave! {
    // `Never` is what the probe is given while the argument's type is not known yet.
    [] AnyWork<Never>;
    // A wrapper's destructor would make these borrows last longer.
    [T: ?Sized] AnyWork<&mut T>;
    [T: ?Sized] AnyWork<Pin<&mut T>>;
    [T] Other<T>;
}

macro_rules! box_again {
    ($($probe:ident)*) => {$(
        impl<F: Rebox + ?Sized> $probe<Pin<Box<F>>> {
            #[inline]
            pub fn bind<W>(&self, task: Pin<Box<F>>, _: impl FnOnce(fn()) -> W) -> Pin<Box<F>> {
                bind_boxed(task)
            }

            #[inline]
            pub fn bind_exactly(&self, result: Pin<Box<F>>) -> Pin<Box<F>> {
                F::rebox(result, Exact::scope(Snapshot::current(), ()))
            }
        }
    )*};
}

box_again!(AnyWork SameType);

/// The job of most thread pools.
type BoxedJob<'a> = Box<dyn FnOnce() + Send + 'a>;

impl<'a> SameType<BoxedJob<'a>> {
    #[inline]
    pub fn bind<W>(&self, job: BoxedJob<'a>, wrap: impl FnOnce(BoxedJob<'a>) -> W) -> BoxedJob<'a>
    where
        W: FnOnce() + Send + 'a,
    {
        Box::new(wrap(job))
    }
}

impl<F: Future> Unboxed<F> {
    #[inline]
    pub fn bind<W>(&self, task: F, _: impl FnOnce(fn()) -> W) -> Task<F> {
        bind_task(task)
    }

    #[inline]
    pub fn bind_exactly(&self, result: F) -> Bound<F> {
        result.in_current_context()
    }
}

impl<F: FnOnce() -> R, R> Callable<F> {
    #[inline]
    pub fn bind<W>(&self, job: F, wrap: impl FnOnce(F) -> W) -> W {
        wrap(job)
    }
}
