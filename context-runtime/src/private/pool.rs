//! Whether the receiver of a method named like one of rayon's is rayon's. Its type decides.

// Without rayon, no receiver is a `Pool`.
#![cfg_attr(not(feature = "rayon"), allow(dead_code))]

use std::marker::PhantomData;
use std::ops::Deref;

use super::probe::{probe, Other};
use crate::carry::Inheritance;

/// rayon's pool, or one of its scopes.
pub trait IsRayons {
    const KIND: Self::Kind;
    type Kind;
}

#[cfg(feature = "rayon")]
macro_rules! rayons {
    ($($ty:ty => $is_scope:literal;)*) => {$(
        impl IsRayons for $ty {
            const KIND: Self::Kind = Pool;
            type Kind = Pool<$is_scope>;
        }
    )*};
}

#[cfg(feature = "rayon")]
rayons! {
    rayon_core::ThreadPool => false;
    rayon_core::Scope<'_> => true;
    rayon_core::ScopeFifo<'_> => true;
}

// As a method call does, the probes look through references and smart pointers.
probe!(Receiver => BehindOne);
probe!(BehindOne => BehindTwo);
probe!(BehindTwo => BehindThree);
probe!(BehindThree => Other);

impl<T> Receiver<T> {
    pub const UNKNOWN: Self = Self(PhantomData);

    /// Learns the type of a receiver that is a value.
    #[inline]
    pub fn of(&self, value: T) -> T {
        value
    }
}

impl<T: ?Sized> Receiver<&T> {
    /// Learns the type of a receiver that is a place, without keeping it borrowed.
    #[inline]
    pub fn of_place(&self, _: &T) {}
}

macro_rules! recognise {
    ($($probe:ident: [$($bound:tt)*];)*) => {$(
        impl<T: $($bound)*, P: IsRayons> $probe<T> {
            #[inline]
            pub fn kind(&self) -> P::Kind {
                P::KIND
            }
        }
    )*};
}

impl<T: IsRayons> Receiver<T> {
    #[inline]
    pub fn kind(&self) -> T::Kind {
        T::KIND
    }
}

recognise! {
    BehindOne: [Deref<Target = P>];
    BehindTwo: [Deref<Target: Deref<Target = P>>];
    BehindThree: [Deref<Target: Deref<Target: Deref<Target = P>>>];
}

impl<T> Other<T> {
    #[inline]
    pub fn kind(&self) -> NoPool {
        NoPool
    }
}

#[derive(Debug)]
pub struct Pool<const IS_SCOPE: bool>;

/// It also stands in for the context of a closure that inherits nothing.
#[derive(Clone, Debug)]
pub struct NoPool;

impl Pool<true> {
    #[inline]
    pub fn scoped_job<S>(self, job: impl FnOnce(&S)) -> impl FnOnce(&S) {
        let inheritance = Inheritance::for_rayon();
        move |scope| inheritance.run(|| job(scope))
    }
}

impl Pool<false> {
    #[inline]
    pub fn scoped_job<T>(self, argument: T) -> T {
        argument
    }
}

impl<const IS_SCOPE: bool> Pool<IS_SCOPE> {
    /// For `install` and `join`.
    #[inline]
    pub fn job<R>(self, job: impl FnOnce() -> R) -> impl FnOnce() -> R {
        let inheritance = Inheritance::for_rayon();
        move || inheritance.run(job)
    }

    /// For `scope` and `broadcast`.
    #[inline]
    pub fn if_pool(self) -> Inheritance {
        Inheritance::for_rayon()
    }

    /// For `spawn`.
    #[inline]
    pub fn for_spawn(self) -> Inheritance {
        Inheritance::for_rayon()
    }
}

impl NoPool {
    #[inline]
    pub fn scoped_job<T>(self, argument: T) -> T {
        argument
    }

    #[inline]
    pub fn job<T>(self, argument: T) -> T {
        argument
    }

    #[inline]
    pub fn if_pool(self) -> Self {
        self
    }

    #[inline]
    pub fn for_spawn(self) -> Inheritance {
        Inheritance::now()
    }

    #[inline]
    pub fn enter(&self) -> Self {
        Self
    }
}
