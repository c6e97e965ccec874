//! Whether the receiver of a method named like one of rayon's is rayon's. Its type decides.

use std::marker::PhantomData;
use std::ops::Deref;

use super::probe::{probe, Other};
use crate::carry::Inheritance;

/// rayon's pool, or one of its scopes.
pub trait IsRayons {}

#[cfg(feature = "rayon")]
impl IsRayons for rayon_core::ThreadPool {}
#[cfg(feature = "rayon")]
impl IsRayons for rayon_core::Scope<'_> {}
#[cfg(feature = "rayon")]
impl IsRayons for rayon_core::ScopeFifo<'_> {}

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
        impl<T: $($bound)*> $probe<T> {
            #[inline]
            pub fn kind(&self) -> Pool {
                Pool
            }
        }
    )*};
}

recognise! {
    Receiver: [IsRayons];
    BehindOne: [Deref<Target: IsRayons>];
    BehindTwo: [Deref<Target: Deref<Target: IsRayons>>];
    BehindThree: [Deref<Target: Deref<Target: Deref<Target: IsRayons>>>];
}

impl<T> Other<T> {
    #[inline]
    pub fn kind(&self) -> NoPool {
        NoPool
    }
}

#[derive(Debug)]
pub struct Pool;

/// It also stands in for the context of a closure that inherits nothing.
#[derive(Clone, Debug)]
pub struct NoPool;

impl Pool {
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
