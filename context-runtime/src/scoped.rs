//! The one wrapper behind async entries, `scope`, `bind` and spawned tasks.
//!
//! It holds a context, puts it on the thread for each poll, and covers the place where it was
//! made. A [`Policy`] says what happens if another scope is wrapped around it.

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::locals::{Entered, Locals};
use crate::own_context::{self, OwnContext};
use crate::place::Place;
use crate::raw::{Around, Capture, Covers, Effect, Frame, Lease, Link};

pub trait Policy {
    /// For `Debug`.
    const NAME: &'static str;
    /// Whether the context differs from its maker's from the start, and so needs its own place.
    const IS_NEW_PLACE: bool;
    /// Whether to drop a future as it completes, which saves entering the scope again for that.
    const DROPS_WHEN_DONE: bool;

    fn effect(&self) -> Effect;

    #[inline]
    fn own_context(&self) -> OwnContext {
        match self.effect() {
            Effect::Extends => OwnContext::Inherited,
            Effect::Isolates | Effect::Replaces => OwnContext::Apart,
        }
    }

    /// The thread-locals that the scope carries, if it is of a kind that can.
    #[inline]
    fn locals(&self) -> Option<&Locals> {
        None
    }

    /// Called at the first use, with the context as it was made. Returns another one if there is
    /// a scope around this one whose values it should take on.
    ///
    /// Later wrappers have no effect. If they had, a running request that is polled from within
    /// another one, through a shared future, would pick up that request's values.
    fn follow_wrapper(&self, made: &Capture) -> Option<Frame>;
}

const PRESENT: &str = "polled after completion";

pin_project! {
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Scoped<T, P: Policy> {
        #[pin]
        inner: Option<T>,
        context: Lease,
        // `None` until the first use. Until then the context has the place where it was made.
        made_in: Option<Place>,
        policy: P,
    }

    impl<T, P: Policy> PinnedDrop for Scoped<T, P> {
        #[inline]
        fn drop(this: Pin<&mut Self>) {
            if this.inner.is_some() {
                this.drop_inner();
            }
        }
    }
}

/// Runs `work` in a scope that has `context`, and covers `made_in`.
#[inline]
pub(crate) fn open<R>(
    context: &mut Lease,
    made_in: Place,
    effect: Effect,
    work: impl FnOnce() -> R,
) -> R {
    Link::around(context.place, Covers::Maker(made_in, effect), || context.lend(work))
}

#[inline]
fn open_as<R>(
    policy: &impl Policy,
    context: &mut Lease,
    made_in: Place,
    work: impl FnOnce() -> R,
) -> R {
    let _locals: Entered = policy.locals().and_then(Locals::enter);
    open(context, made_in, policy.effect(), work)
}

/// Settles the context if this is the first use, and returns where the scope was made.
#[inline(always)]
fn start<T, P: Policy>(context: &mut Lease, made_in: &mut Option<Place>, policy: &P) -> Place {
    if let Some(made_in) = *made_in {
        return made_in;
    }
    own_context::declare::<Scoped<T, P>>(policy.own_context());
    let made_in = *made_in.insert(context.place);
    match policy.follow_wrapper(context) {
        Some(frame) => rebase(context, frame),
        None if P::IS_NEW_PLACE => context.move_to(Place::fresh()),
        None => {}
    }
    made_in
}

#[cold]
#[inline(never)]
fn rebase(context: &mut Lease, frame: Frame) {
    *context = Lease::fresh(frame);
}

impl<T, P: Policy> Scoped<T, P> {
    /// `context` must be in the place where the scope is made.
    #[inline]
    pub(crate) fn with(policy: P, context: Lease, inner: T) -> Self {
        Self { inner: Some(inner), context, made_in: None, policy }
    }

    /// A scope that starts from the current context.
    #[inline]
    pub(crate) fn here(policy: P, inner: T) -> Self {
        Self::with(policy, Lease::new(Frame::current(), Place::current()), inner)
    }

    #[inline]
    fn run<R>(self: Pin<&mut Self>, work: impl FnOnce(Pin<&mut Option<T>>) -> R) -> R {
        mark!(resumes::<Self>);
        let this = self.project();
        let made_in = start::<T, P>(this.context, this.made_in, this.policy);
        open_as(this.policy, this.context, made_in, || work(this.inner))
    }

    /// Out of line, so that dropping a finished future costs little.
    #[inline(never)]
    fn drop_inner(self: Pin<&mut Self>) {
        self.run(|mut inner| inner.set(None));
    }

    #[cfg(feature = "futures")]
    #[inline]
    pub(crate) fn run_pinned<R>(self: Pin<&mut Self>, work: impl FnOnce(Pin<&mut T>) -> R) -> R {
        self.run(|inner| work(inner.as_pin_mut().expect(PRESENT)))
    }

    #[inline]
    pub(crate) fn run_mut<R>(&mut self, work: impl FnOnce(&mut T) -> R) -> R {
        mark!(resumes::<Self>);
        let made_in = start::<T, P>(&mut self.context, &mut self.made_in, &self.policy);
        let inner = self.inner.as_mut().expect(PRESENT);
        open_as(&self.policy, &mut self.context, made_in, || work(inner))
    }

    /// For methods that have only `&self`, and so open a copy of the scope.
    pub(crate) fn run_shared<R>(&self, work: impl FnOnce(&T) -> R) -> R {
        mark!(resumes::<Self>);
        let mut context = self.copy_of_context();
        let made_in = start::<(), P>(&mut context, &mut { self.made_in }, &self.policy);
        let inner = self.inner.as_ref().expect(PRESENT);
        open_as(&self.policy, &mut context, made_in, || work(inner))
    }

    fn copy_of_context(&self) -> Lease {
        Lease::new(self.context.frame.clone(), self.context.place)
    }

    pub(crate) fn policy(&self) -> &P {
        &self.policy
    }

    /// From now on the scope holds no values and covers nothing. Returns its policy.
    pub(crate) fn let_go(self: Pin<&mut Self>) -> &mut P {
        let this = self.project();
        let nowhere = Place::fresh();
        *this.made_in = Some(nowhere);
        *this.context = Lease::new(Frame::EMPTY, nowhere);
        this.policy
    }
}

impl<F: Future, P: Policy> Future for Scoped<F, P> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        self.run(|mut future| {
            let poll = future.as_mut().as_pin_mut().expect(PRESENT).poll(cx);
            if P::DROPS_WHEN_DONE && poll.is_ready() {
                future.set(None);
            }
            poll
        })
    }
}

/// A scope with nothing in it, through which a boxed future is polled.
impl<P: Policy + Send + Sync + Unpin + 'static> Around for Scoped<(), P> {
    fn around<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.run_mut(|()| work())
    }
}

impl<T: Clone, P: Policy + Clone> Clone for Scoped<T, P> {
    fn clone(&self) -> Self {
        Self {
            inner: Some(self.run_shared(T::clone)),
            context: self.copy_of_context(),
            made_in: self.made_in,
            policy: self.policy.clone(),
        }
    }
}

impl<T, P: Policy> fmt::Debug for Scoped<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(P::NAME).finish_non_exhaustive()
    }
}
