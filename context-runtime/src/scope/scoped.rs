//! The one wrapper behind async entries, `scope`, `bind` and spawned tasks.
//!
//! It settles its context when it is first used, and from then on lends it to the thread for each
//! poll and for the drop. A [`Policy`] says what it starts from.

use std::fmt;
use std::future::Future;
use std::iter::FusedIterator;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use super::letting_go;
use super::running::{run, Rank, TaskId};
use crate::store::{Around, Frame, Lease};

pub trait Policy {
    /// For `Debug`.
    const NAME: &'static str;
    /// Whether to drop a future as it completes, which saves entering the scope again for that.
    const DROPS_WHEN_DONE: bool = false;
    /// Whether the code inside sees nothing of the scopes outside, once it has started.
    const STANDS_APART: bool = false;

    /// Turns the context that the wrapper was made with into the one that it runs under.
    fn start(&self, context: &mut Lease, task: TaskId) -> Rank;

    /// Runs `work` with whatever goes along with the values.
    #[inline]
    fn around<R>(&self, _: Rank, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// Takes the context anew for a wrapper that is spawned again before it has started.
    fn renew(&mut self, _: &mut Lease) {}

    /// Called after each poll of a future, a stream or a sink.
    #[inline]
    fn polled(&mut self, _is_pending: bool) {}
}

const PRESENT: &str = "polled after completion";

pin_project! {
    #[must_use = "futures, streams and iterators do nothing unless they are used"]
    pub struct Scoped<T, P: Policy> {
        #[pin]
        inner: Option<T>,
        context: Lease,
        // `None` until the first use.
        rank: Option<Rank>,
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

#[inline(always)]
fn enter<P: Policy, R>(
    policy: &P,
    context: &mut Lease,
    rank: &mut Option<Rank>,
    work: impl FnOnce() -> R,
) -> R {
    let task = TaskId::current();
    let rank = *rank.get_or_insert_with(|| policy.start(context, task));
    policy.around(rank, || run(context, task, rank, work))
}

impl<T, P: Policy> Scoped<T, P> {
    #[inline]
    pub(crate) fn with(policy: P, frame: Frame, inner: T) -> Self {
        Self { inner: Some(inner), context: Lease::new(frame), rank: None, policy }
    }

    #[inline]
    fn run<R>(self: Pin<&mut Self>, work: impl FnOnce(Pin<&mut Option<T>>) -> R) -> R {
        mark!(resumes::<Self>);
        let this = self.project();
        enter(this.policy, this.context, this.rank, || work(this.inner))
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

    #[cfg(feature = "futures")]
    #[inline]
    pub(crate) fn poll_pinned<R>(
        mut self: Pin<&mut Self>,
        poll: impl FnOnce(Pin<&mut T>) -> Poll<R>,
    ) -> Poll<R> {
        let poll = self.as_mut().run_pinned(poll);
        self.project().policy.polled(poll.is_pending());
        poll
    }

    #[inline]
    fn run_mut<R>(&mut self, work: impl FnOnce(&mut T) -> R) -> R {
        mark!(resumes::<Self>);
        let inner = self.inner.as_mut().expect(PRESENT);
        enter(&self.policy, &mut self.context, &mut self.rank, || work(inner))
    }

    fn run_owned<R>(mut self, work: impl FnOnce(T) -> R) -> R {
        mark!(resumes::<Self>);
        let inner = self.inner.take().expect(PRESENT);
        enter(&self.policy, &mut self.context, &mut self.rank, || work(inner))
    }

    /// For methods that have only `&self`, and so open a copy of the scope.
    fn run_shared<R>(&self, work: impl FnOnce(&T) -> R) -> R {
        mark!(resumes::<Self>);
        let inner = self.inner.as_ref().expect(PRESENT);
        let mut context = Lease::new(self.context.clone());
        enter(&self.policy, &mut context, &mut { self.rank }, || work(inner))
    }

    #[inline]
    pub(crate) fn has_started(&self) -> bool {
        self.rank.is_some()
    }

    /// From now on the scope holds no values. Returns its policy.
    pub(crate) fn let_go(self: Pin<&mut Self>) -> &mut P {
        let this = self.project();
        *this.context = Lease::new(Frame::EMPTY);
        this.policy
    }
}

impl<F: Future, P: Policy> Future for Scoped<F, P> {
    type Output = F::Output;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        if P::STANDS_APART && !self.has_started() {
            letting_go::declare::<Self>();
        }
        let poll = self.as_mut().run(|mut future| {
            let poll = future.as_mut().as_pin_mut().expect(PRESENT).poll(cx);
            if P::DROPS_WHEN_DONE && poll.is_ready() {
                future.set(None);
            }
            poll
        });
        self.project().policy.polled(poll.is_pending());
        poll
    }
}

// `fold` and its kin keep their defaults, which run the consumer's closure outside this context.
impl<I: Iterator, P: Policy> Iterator for Scoped<I, P> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.run_mut(I::next)
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.run_mut(|iterator| iterator.nth(n))
    }

    fn count(self) -> usize {
        self.run_owned(I::count)
    }

    fn last(self) -> Option<I::Item> {
        self.run_owned(I::last)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.run_shared(I::size_hint)
    }
}

impl<I: DoubleEndedIterator, P: Policy> DoubleEndedIterator for Scoped<I, P> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.run_mut(I::next_back)
    }
}

impl<I: ExactSizeIterator, P: Policy> ExactSizeIterator for Scoped<I, P> {}

impl<I: FusedIterator, P: Policy> FusedIterator for Scoped<I, P> {}

#[cfg(feature = "futures")]
mod futures {
    use futures_core::{FusedFuture, FusedStream, Stream};

    use super::{Context, Pin, Policy, Poll, Scoped};

    impl<F: FusedFuture, P: Policy> FusedFuture for Scoped<F, P> {
        fn is_terminated(&self) -> bool {
            self.inner.is_none() || self.run_shared(F::is_terminated)
        }
    }

    impl<S: Stream, P: Policy> Stream for Scoped<S, P> {
        type Item = S::Item;

        #[inline]
        fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<S::Item>> {
            self.poll_pinned(|stream| stream.poll_next(cx))
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            self.run_shared(S::size_hint)
        }
    }

    impl<S: FusedStream, P: Policy> FusedStream for Scoped<S, P> {
        fn is_terminated(&self) -> bool {
            self.run_shared(S::is_terminated)
        }
    }
}

/// A scope with nothing in it, through which boxed work is run.
impl<P: Policy + Send + Sync + Unpin + 'static> Around for Scoped<(), P> {
    fn around<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.run_mut(|()| work())
    }

    fn around_shared<R>(&self, work: impl FnOnce() -> R) -> R {
        self.run_shared(|()| work())
    }

    fn polled(&mut self, is_pending: bool) {
        self.policy.polled(is_pending);
    }

    fn renew(&mut self) {
        if !self.has_started() {
            self.policy.renew(&mut self.context);
        }
    }
}

impl<T: Clone, P: Policy + Clone> Clone for Scoped<T, P> {
    fn clone(&self) -> Self {
        Self {
            inner: Some(self.run_shared(T::clone)),
            context: Lease::new(self.context.clone()),
            rank: self.rank,
            policy: self.policy.clone(),
        }
    }
}

impl<T, P: Policy> fmt::Debug for Scoped<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(P::NAME).finish_non_exhaustive()
    }
}
