//! What a plain function returns, carried if its type shows that it is a future or a stream.
//!
//! Each probe has methods for the types that it recognises, and dereferences to the next one.

use std::future::Future;
use std::marker::PhantomData;
use std::ops::Deref;
use std::pin::Pin;

#[cfg(feature = "futures")]
use futures_core::Stream;

use crate::carried::Carried;
use crate::entry::Returning;
use crate::expected::{Fixed, Open};
use crate::raw::{Around, Rebox};
use crate::scoped::Scoped;

/// How a function's kind has it wrap a future.
pub trait Carrier {
    type Wrapper<F>;
    fn carry<F>(self, future: F) -> Self::Wrapper<F>;
}

/// For a function that is no entry. An entry's is [`Returning`].
#[derive(Debug)]
pub struct Keeping;

impl Carrier for Keeping {
    type Wrapper<F> = Carried<F>;

    #[inline]
    fn carry<F>(self, future: F) -> Carried<F> {
        Carried::new(future)
    }
}

impl Carrier for Returning {
    type Wrapper<F> = Scoped<F, Self>;

    #[inline]
    fn carry<F>(self, future: F) -> Scoped<F, Self> {
        self.wrap(future)
    }
}

#[derive(Debug)]
pub struct Returned<T>(PhantomData<fn() -> T>);
#[derive(Debug)]
pub struct NoFuture<T>(PhantomData<fn() -> T>);
#[derive(Debug)]
pub struct Neither;

#[inline]
pub fn returned<T>(_: &T) -> Returned<T> {
    Returned(PhantomData)
}

impl<T> Deref for Returned<T> {
    type Target = NoFuture<T>;

    #[inline]
    fn deref(&self) -> &NoFuture<T> {
        &NoFuture(PhantomData)
    }
}

impl<T> Deref for NoFuture<T> {
    type Target = Neither;

    #[inline]
    fn deref(&self) -> &Neither {
        &Neither
    }
}

impl<F: Future> Returned<F> {
    #[inline]
    pub fn carry<C: Carrier>(&self, carrier: C, future: F) -> C::Wrapper<F> {
        carrier.carry(future)
    }
}

impl<F: Rebox + ?Sized> Returned<Pin<Box<F>>> {
    /// For the result of a method that is named `boxed`, which may be anyone's.
    #[inline]
    pub fn box_again<C>(&self, carrier: C, future: Pin<Box<F>>) -> Pin<Box<F>>
    where
        C: Carrier<Wrapper<()>: Around>,
    {
        F::rebox(future, carrier.carry(()))
    }
}

#[cfg(feature = "futures")]
impl<S: Stream> NoFuture<S> {
    #[inline]
    pub fn carry<C>(&self, _: C, stream: S) -> Carried<S> {
        Carried::new(stream)
    }

    /// For the value of a macro that has a `yield` in it.
    #[inline]
    pub fn generator<C>(&self, _: C, stream: S) -> Carried<S> {
        Carried::new(stream)
    }
}

/// Nothing can tell a stream here. Wrapped, one fails to compile rather than lose its context.
#[cfg(not(feature = "futures"))]
impl<T> NoFuture<T> {
    pub fn generator<C>(&self, _: C, stream: T) -> Carried<T> {
        Carried::new(stream)
    }
}

impl Neither {
    #[inline]
    pub fn carry<C, T>(&self, _: C, other: T) -> T {
        other
    }

    #[inline]
    pub fn box_again<C, T>(&self, _: C, other: T) -> T {
        other
    }

    #[inline]
    pub fn generator<C, T>(&self, _: C, other: T) -> T {
        other
    }
}

/// The `T` of a `Pin<Box<T>>` in which a wrapper fits as well as what it wraps.
pub trait Erased {
    type Wrapper<C: Carrier, T>;
    fn carry<C: Carrier, T>(carrier: C, value: T) -> Self::Wrapper<C, T>;
}

macro_rules! erased {
    ($([$($marker:ident)*])*) => {$(
        impl<O> Erased for dyn Future<Output = O> $(+ $marker)* + '_ {
            type Wrapper<C: Carrier, F> = C::Wrapper<F>;

            #[inline]
            fn carry<C: Carrier, F>(carrier: C, future: F) -> C::Wrapper<F> {
                carrier.carry(future)
            }
        }

        #[cfg(feature = "futures")]
        impl<I> Erased for dyn Stream<Item = I> $(+ $marker)* + '_ {
            type Wrapper<C: Carrier, S> = Carried<S>;

            #[inline]
            fn carry<C: Carrier, S>(_: C, stream: S) -> Carried<S> {
                Carried::new(stream)
            }
        }
    )*};
}

erased!([] [Send] [Sync] [Send Sync] [Unpin] [Send Unpin] [Sync Unpin] [Send Sync Unpin]);

// `carry` on an answer is for the argument of a `Box::pin`, whose result is expected as that type.

impl<T: Erased + ?Sized> Fixed<Pin<Box<T>>> {
    #[inline]
    pub fn carry<C: Carrier, V>(&self, carrier: C, value: V) -> T::Wrapper<C, V> {
        T::carry(carrier, value)
    }
}

impl<E> Deref for Fixed<E> {
    type Target = Neither;

    #[inline]
    fn deref(&self) -> &Neither {
        &Neither
    }
}

impl Open {
    #[inline]
    pub fn carry<C, T>(&self, _: C, other: T) -> T {
        other
    }
}
