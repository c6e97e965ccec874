//! The future, stream or iterator that a plain entry returns, which is part of that entry.
//!
//! It runs with the entry's own values, over those of whoever first uses it. Probes leave it to
//! the result's type whether it is such work.

use std::any::TypeId;
use std::future::Future;
use std::marker::PhantomData;
use std::ops::Deref;
use std::pin::Pin;

use super::probe::{probe, Other};
use crate::carry::{current_values, Snapshot};
use crate::scope::{around, frame_with_shared, Policy, Rank, Scoped, TaskId};
use crate::store::{Frame, Lease, Rebox, ReboxIterator};
use crate::types::TypeList;

/// The values that an entry installed, which `L` lists. It has none if an `init` returned early.
#[derive(Debug)]
pub struct Returned<L>(Snapshot, Returning, PhantomData<fn() -> L>);

#[derive(Clone, Debug)]
pub struct Returning {
    /// For an `isolate` entry, the types that it lets in.
    lets_in: Option<fn(TypeId) -> bool>,
}

impl<L> Default for Returned<L> {
    #[inline]
    fn default() -> Self {
        Self(Snapshot::empty(), Returning { lets_in: None }, PhantomData)
    }
}

impl<L: TypeList> Returned<L> {
    /// Follows the entry's `init`s.
    pub fn keep(&mut self, lets_in: Option<fn(TypeId) -> bool>) {
        self.0 = current_values();
        self.1.lets_in = lets_in;
    }

    fn scope<T>(self, inner: T) -> Scoped<T, Returning> {
        mark!(wraps_returned::<Scoped<T, Returning>, L>);
        Scoped::with(self.1, self.0.only(L::contains).frame, inner)
    }
}

impl Policy for Returning {
    const NAME: &'static str = "Entry";

    fn start(&self, context: &mut Lease, task: TaskId) -> Rank {
        let outer = around(task);
        *context = Lease::fresh(match self.lets_in {
            None => context.values().fold(outer, frame_with_shared),
            Some(lets_in) => {
                let let_in = outer.values().filter(|value| lets_in(value.type_id()));
                Frame::gather(context.values().chain(let_in))
            }
        });
        Rank::chosen()
    }
}

probe! {
    /// For a result that is written as `impl Trait`.
    Opaque => Other
}

#[inline]
pub fn returned<T>(_: &T) -> Opaque<T> {
    Opaque(PhantomData)
}

/// A method for each trait, since a trait of the user's may have the same name.
macro_rules! opaque {
    ($($(#[$condition:meta])? $method:ident: $bound:path;)*) => {$(
        $(#[$condition])?
        impl<T: $bound> Opaque<T> {
            #[inline]
            pub fn $method<L: TypeList>(&self, values: Returned<L>, work: T) -> Scoped<T, Returning> {
                values.scope(work)
            }
        }

        impl<T> Other<T> {
            #[inline]
            pub fn $method<L>(&self, _: Returned<L>, other: T) -> T {
                other
            }
        }
    )*};
}

opaque! {
    future: Future;
    #[cfg(feature = "futures")]
    stream: futures_core::Stream;
    iterator: Iterator;
}

/// Boxed work, which can be wrapped and keep its type.
pub trait Boxed {
    fn in_entry<L: TypeList>(self, values: Returned<L>) -> Self;
}

impl<W: Rebox + ?Sized> Boxed for Pin<Box<W>> {
    fn in_entry<L: TypeList>(self, values: Returned<L>) -> Self {
        W::rebox(self, values.scope(()))
    }
}

impl<W: ReboxIterator + ?Sized> Boxed for Box<W> {
    fn in_entry<L: TypeList>(self, values: Returned<L>) -> Self {
        W::rebox(self, values.scope(()))
    }
}

impl<B: Boxed> Boxed for Option<B> {
    fn in_entry<L: TypeList>(self, values: Returned<L>) -> Self {
        self.map(|work| work.in_entry(values))
    }
}

impl<B: Boxed, E> Boxed for Result<B, E> {
    fn in_entry<L: TypeList>(self, values: Returned<L>) -> Self {
        self.map(|work| work.in_entry(values))
    }
}

probe! {
    /// For a result whose type has a name, which may be an alias of a box.
    Returns => Other
}

impl<T> Returns<T> {
    pub const THIS: Self = Self(PhantomData);
}

impl<T: Boxed> Returns<T> {
    #[inline]
    pub fn call<L: TypeList>(
        &self,
        _: PhantomData<L>,
        entry: impl FnOnce(&mut Returned<L>) -> T,
    ) -> T {
        let mut values = Returned::default();
        entry(&mut values).in_entry(values)
    }
}

impl<T> Other<T> {
    #[inline(always)]
    pub fn call<L>(&self, _: PhantomData<L>, entry: impl FnOnce(&mut NoWork) -> T) -> T {
        entry(&mut NoWork)
    }
}

/// Stands in for [`Returned`] where the result needs no values.
#[derive(Debug)]
pub struct NoWork;

impl NoWork {
    #[inline]
    pub fn keep(&mut self, _: Option<fn(TypeId) -> bool>) {}
}
