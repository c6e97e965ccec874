//! What an entry does with a parameter that is a future or a closure.
//!
//! It takes two steps. At the call it notes where the work may come from, which an async entry
//! could not tell later. After the `init`s it hands the work over to the entry's context.

use std::future::{Future, IntoFuture};
use std::marker::PhantomData;
use std::ops::Deref;
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::boxed::{Boxed, Polls};
use crate::entry::Isolation;
use crate::handover::{Handed, Handover, Reuse};
use crate::raw::Rebox;

/// The first step for a closure, whose wrapper only the macro can write.
#[derive(Clone, Debug)]
pub struct Call(Handover);

impl Call {
    pub fn now() -> Self {
        Self(Handover::current())
    }

    pub fn for_a_pool(self) -> Self {
        Self(self.0.for_a_pool())
    }

    pub fn hand_over(mut self, isolation: impl Isolation) -> Self {
        self.0.move_into_entry(isolation.effect());
        self
    }

    pub fn call<R>(&self, reuse: Reuse, work: impl FnOnce() -> R) -> R {
        self.0.call(reuse, work)
    }

    pub fn bind<F: Future>(&self, future: F) -> Handed<F> {
        self.0.bind(future)
    }
}

/// Boxes a closure again, if the types `T` in its signature allow that.
///
/// A `Box<dyn Fn(T)>` fits in another such box only if `T` is `'static`, and the macro can't see
/// whether `T` is a type or a parameter of the impl. Method lookup can't ask for a lifetime, but it
/// can ask for `Unpin`, which nearly every type has and a bare type parameter has not.
#[derive(Debug)]
pub struct Concrete<T>(PhantomData<T>);

impl<T> Concrete<T> {
    pub const PROBE: Self = Self(PhantomData);
}

impl<T: Unpin> Concrete<T> {
    pub fn box_again<P: Deref>(
        &self,
        call: Call,
        reuse: Reuse,
        work: P,
        wrap: impl FnOnce(P, Boxed) -> P,
    ) -> P {
        Boxed::hand_over(call.0, reuse, work, wrap)
    }
}

impl<T> Deref for Concrete<T> {
    type Target = Otherwise;

    fn deref(&self) -> &Otherwise {
        &Otherwise
    }
}

/// The first step for what is named like a future. Method lookup tells whether it is one: the
/// types that are not dereference to [`Otherwise`].
#[derive(Debug)]
pub struct Receive<T>(PhantomData<T>);

pub fn receive<T>(_: &T) -> Receive<T> {
    Receive(PhantomData)
}

impl<F: Future> Receive<F> {
    /// Boxed, or the entry's future would have to make room for a `Handover` twice.
    pub fn future(&self, future: F) -> ReceivedFuture<F> {
        ReceivedFuture(Box::pin(Handed::new(Handover::current(), future)))
    }
}

#[derive(Clone, Debug)]
#[must_use = "futures do nothing unless you `.await` or poll them"]
pub struct ReceivedFuture<F>(Pin<Box<Handed<F>>>);

impl<F> ReceivedFuture<F> {
    pub fn hand_over(mut self, isolation: impl Isolation) -> Self {
        self.0.as_mut().handover().move_into_entry(isolation.effect());
        self
    }
}

impl<F: Future> Future for ReceivedFuture<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        self.0.as_mut().poll_as::<Self>(cx)
    }
}

impl<F: IntoFuture> Receive<F> {
    pub fn convertible(&self, work: F) -> Received<F, HandedLater<F>> {
        Received { call: Call::now(), work, wrap: HandedLater }
    }
}

/// Becomes a future only when the parameter would have.
#[derive(Clone, Debug)]
pub struct HandedLater<F>(Handover, F);

impl<F: IntoFuture> IntoFuture for HandedLater<F> {
    type Output = F::Output;
    type IntoFuture = Handed<F::IntoFuture>;

    fn into_future(self) -> Self::IntoFuture {
        let future = self.0.run(|| self.1.into_future());
        Handed::new(self.0, future)
    }
}

impl<F: Rebox + ?Sized> Receive<Pin<Box<F>>> {
    pub fn boxed(&self, work: Pin<Box<F>>) -> Received<Pin<Box<F>>> {
        let wrap = |handover, work| {
            Boxed::hand_over(handover, Reuse::Never, work, |work, boxed| {
                F::rebox(work, Polls::new(boxed))
            })
        };
        Received { call: Call::now(), work, wrap }
    }
}

#[derive(Debug)]
pub struct Received<T, Wrapped = T> {
    call: Call,
    work: T,
    wrap: fn(Handover, T) -> Wrapped,
}

impl<T, Wrapped> Received<T, Wrapped> {
    pub fn hand_over(self, isolation: impl Isolation) -> Wrapped {
        (self.wrap)(self.call.hand_over(isolation).0, self.work)
    }
}

/// Leaves a parameter as it is.
#[derive(Debug)]
pub struct Otherwise;

impl<T> Deref for Receive<T> {
    type Target = Otherwise;

    fn deref(&self) -> &Otherwise {
        &Otherwise
    }
}

impl Otherwise {
    pub fn future<T>(&self, other: T) -> Untouched<T> {
        Untouched(other)
    }

    pub fn box_again<P, Q>(&self, _: Call, _: Reuse, work: P, _: impl FnOnce(P, Boxed) -> Q) -> P {
        work
    }

    pub fn convertible<T>(&self, other: T) -> Untouched<T> {
        Untouched(other)
    }

    pub fn boxed<T>(&self, other: T) -> Untouched<T> {
        Untouched(other)
    }
}

#[derive(Debug)]
pub struct Untouched<T>(T);

impl<T> Untouched<T> {
    pub fn hand_over(self, _: impl Isolation) -> T {
        self.0
    }
}
