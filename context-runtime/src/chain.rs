//! Whether a chain such as `items.iter().map(..).sum()` runs its closures in place.
//!
//! The method names may be anyone's, so the type of the chain's source decides, by method lookup.

use std::collections::{
    binary_heap, btree_map, btree_set, hash_map, hash_set, vec_deque, VecDeque,
};
use std::marker::PhantomData;
use std::ops::{self, Deref};
use std::{array, iter, option, slice, str, vec};

use crate::raw::Capture;

/// Has methods for the types that it knows, and dereferences to [`Anywhere`] for the rest.
#[derive(Debug)]
pub struct Source<T: ?Sized>(PhantomData<T>);

#[inline]
pub fn source<T: ?Sized>(_: &T) -> Source<T> {
    Source(PhantomData)
}

impl<T: StandardIterator + Iterator> Source<T> {
    pub fn iterator(&self) -> InPlace {
        InPlace
    }
}

impl<T: Sequence + ?Sized> Source<T> {
    pub fn sequence(&self) -> InPlace {
        InPlace
    }
}

impl<T: ?Sized> Deref for Source<T> {
    type Target = Anywhere;

    fn deref(&self) -> &Anywhere {
        &Anywhere
    }
}

impl Anywhere {
    pub fn iterator(&self) -> Self {
        Self
    }

    pub fn sequence(&self) -> Self {
        Self
    }
}

/// Types whose `map` and `for_each` are sure to be `Iterator`'s. Any other iterator may have
/// methods of its own with those names, which could send a closure to another thread.
pub trait StandardIterator {}

impl<I: StandardIterator> StandardIterator for &mut I {}
impl<T, const N: usize> StandardIterator for array::IntoIter<T, N> {}
impl<I: Iterator> StandardIterator for iter::Peekable<I> {}
impl<I: Iterator<Item: IntoIterator>> StandardIterator for iter::Flatten<I> {}
impl<I, U: IntoIterator, F> StandardIterator for iter::FlatMap<I, U, F> {}

macro_rules! standard_iterators {
    ($($module:ident $parameters:tt: $($name:ident)*;)*) => {
        $($(standard_iterators!($module::$name $parameters);)*)*
    };
    ($module:ident::$name:ident [$($parameter:tt)*]) => {
        impl<$($parameter)*> StandardIterator for $module::$name<$($parameter)*> {}
    };
}

standard_iterators! {
    ops [T]: Range RangeFrom RangeInclusive;
    slice ['a, T]: Chunks ChunksExact ChunksExactMut ChunksMut Iter IterMut Windows;
    str ['a]: Bytes CharIndices Chars Lines SplitWhitespace;
    vec [T]: IntoIter;
    vec ['a, T]: Drain;
    option [T]: IntoIter;
    option ['a, T]: Iter;
    iter [I]: Cloned Copied Cycle Enumerate FromFn Fuse Once Repeat RepeatWith Rev Skip StepBy Take;
    iter [I, F]: Chain Filter FilterMap Inspect Map MapWhile SkipWhile Successors TakeWhile Zip;
    iter [I, S, F]: Scan;
    vec_deque [T]: IntoIter;
    vec_deque ['a, T]: Iter IterMut;
    binary_heap ['a, T]: Iter;
    btree_map [K, V]: IntoIter IntoKeys IntoValues;
    btree_map ['a, K, V]: Iter IterMut Keys Range Values ValuesMut;
    btree_set [T]: IntoIter;
    btree_set ['a, T]: Iter Range;
    hash_map [K, V]: IntoIter IntoKeys IntoValues;
    hash_map ['a, K, V]: Iter IterMut Keys Values ValuesMut;
    hash_set [T]: IntoIter;
    hash_set ['a, T]: Iter;
}

/// Standard collections, whose `sort_by`, `retain` and so on call the closure before they return.
pub trait Sequence {}
impl<T> Sequence for [T] {}
impl<T, const N: usize> Sequence for [T; N] {}
impl<T> Sequence for Vec<T> {}
impl<T> Sequence for VecDeque<T> {}
impl<S: Sequence + ?Sized> Sequence for &S {}
impl<S: Sequence + ?Sized> Sequence for &mut S {}
impl<S: Sequence + ?Sized> Sequence for Box<S> {}

/// Where a chain of calls runs its closures.
pub trait Runs {
    type Capture;
    fn capture() -> Self::Capture;
}

/// Before the chain ends and on this thread, so they need no capture. Not `Copy`, so that a
/// closure takes it in the same way as a real capture.
#[derive(Clone, Debug)]
pub struct InPlace;
#[derive(Debug)]
pub struct Anywhere;

impl InPlace {
    #[inline]
    pub fn enter(&self) -> Self {
        Self
    }
}

impl Runs for InPlace {
    type Capture = Self;

    #[inline]
    fn capture() -> Self {
        Self
    }
}

impl Runs for Anywhere {
    type Capture = Capture;

    #[inline]
    fn capture() -> Capture {
        Capture::now()
    }
}

/// Carries a probe's answer, as a type, from a chain's receiver to its closures.
#[derive(Debug)]
pub struct Chain<R>(PhantomData<R>);

impl<R: Runs> Chain<R> {
    #[inline]
    pub fn unknown() -> Self {
        Self(PhantomData)
    }

    #[inline]
    pub fn runs(&self, _: R) {}

    #[inline]
    pub fn capture(&self) -> R::Capture {
        mark!(captures);
        R::capture()
    }
}
