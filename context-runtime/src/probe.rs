//! Decisions that a macro can't make from names alone, left to method lookup.
//!
//! Each probe has an inherent method for the types that it recognises, and dereferences to a
//! fallback with a method of the same name for the rest.

use std::collections::VecDeque;
use std::future::Future;
use std::marker::PhantomData;
use std::ops::Deref;
use std::pin::Pin;

use crate::raw::Capture;
use crate::spawn::{bind_job, bind_task, Task};

#[derive(Debug)]
pub struct Probe<T: ?Sized>(PhantomData<T>);

#[inline]
pub fn probe<T: ?Sized>(_: &T) -> Probe<T> {
    Probe(PhantomData)
}

impl<T: Iterator> Probe<T> {
    pub fn iterator(&self) -> InPlace {
        InPlace
    }
}

impl<T: Sequence + ?Sized> Probe<T> {
    pub fn sequence(&self) -> InPlace {
        InPlace
    }
}

// A callee may want this very type, so it must not be wrapped.
impl<P> Probe<Pin<P>> {
    pub fn task(&self) -> Leave {
        Leave
    }
}

impl<T: ?Sized> Probe<Box<T>> {
    pub fn job(&self) -> Leave {
        Leave
    }
}

#[derive(Debug)]
pub struct Unboxed<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> Deref for Probe<T> {
    type Target = Unboxed<T>;

    fn deref(&self) -> &Unboxed<T> {
        &Unboxed(PhantomData)
    }
}

impl<T: Future> Unboxed<T> {
    pub fn task(&self) -> BindTask {
        BindTask
    }
}

impl<T: FnOnce() -> R, R> Unboxed<T> {
    pub fn job(&self) -> BindJob {
        BindJob
    }
}

#[derive(Debug)]
pub struct Unknown;

impl<T: ?Sized> Deref for Unboxed<T> {
    type Target = Unknown;

    fn deref(&self) -> &Unknown {
        &Unknown
    }
}

impl Unknown {
    pub fn iterator(&self) -> Anywhere {
        Anywhere
    }

    pub fn sequence(&self) -> Anywhere {
        Anywhere
    }

    pub fn task(&self) -> Leave {
        Leave
    }

    pub fn job(&self) -> Leave {
        Leave
    }
}

#[derive(Debug)]
pub struct Leave;
#[derive(Debug)]
pub struct BindTask;
#[derive(Debug)]
pub struct BindJob;

impl Leave {
    #[inline]
    pub fn apply<T>(self, argument: T) -> T {
        argument
    }
}

impl BindTask {
    #[inline]
    pub fn apply<F: Future>(self, task: F) -> Task<F> {
        bind_task(task)
    }
}

impl BindJob {
    #[inline]
    pub fn apply<F: FnOnce() -> R, R>(self, job: F) -> impl FnOnce() -> R {
        bind_job(job)
    }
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
