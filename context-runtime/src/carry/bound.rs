//! Futures, streams, sinks and iterators that are tied to one context.

use std::fmt;
use std::future::Future;
use std::iter::FusedIterator;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use super::locals::PolledLocals;
use super::snapshot::Snapshot;
use crate::scope::{letting_go, Policy, Rank, Scoped, TaskId};
use crate::store::Lease;

/// Keeps the context that it was made with, whatever is around it.
#[derive(Clone, Debug)]
pub(crate) struct Exact(PolledLocals);

impl Exact {
    #[inline]
    pub(crate) fn scope<T>(Snapshot { frame, locals }: Snapshot, inner: T) -> Scoped<T, Self> {
        mark!(wraps_with_snapshot::<Scoped<T, Self>>);
        Scoped::with(Self(PolledLocals::new(locals)), frame, inner)
    }
}

impl Policy for Exact {
    const NAME: &'static str = "Bound";

    #[inline]
    fn start(&self, _: &mut Lease, _: TaskId) -> Rank {
        Rank::chosen()
    }

    #[inline]
    fn around<R>(&self, _: Rank, work: impl FnOnce() -> R) -> R {
        let _locals = self.0.enter();
        work()
    }

    #[inline]
    fn polled(&mut self, is_pending: bool) {
        self.0.is_suspended = is_pending;
    }
}

pin_project! {
    /// A future, stream, sink or iterator that runs and drops under one context, whichever scope
    /// it is used in. Made by [`Snapshot::bind`] and [`ContextExt::in_current_context`].
    ///
    /// ```
    /// use context_runtime::{Bound, Snapshot};
    ///
    /// let numbers: Bound<std::ops::Range<u8>> = Snapshot::empty().bind(0..3);
    /// assert_eq!(numbers.sum::<u8>(), 3);
    /// ```
    #[must_use = "a bound future, stream, sink or iterator does nothing until it is used"]
    #[derive(Clone)]
    pub struct Bound<T> {
        #[pin]
        scoped: Scoped<T, Exact>,
    }
}

impl<T> Bound<T> {
    #[inline]
    pub(super) fn new(snapshot: Snapshot, inner: T) -> Self {
        Self { scoped: Exact::scope(snapshot, inner) }
    }
}

impl Snapshot {
    /// Wraps a future, stream, sink or iterator so that it runs and drops under this context.
    ///
    /// ```
    /// # use context_runtime::{try_get, Snapshot};
    /// let reads = std::iter::repeat_with(|| *try_get::<char>().unwrap());
    /// assert_eq!(Snapshot::empty().with('a').bind(reads).next(), Some('a'));
    /// ```
    #[inline]
    pub fn bind<T>(&self, inner: T) -> Bound<T> {
        Bound::new(self.clone(), inner)
    }
}

/// Adds [`in_current_context`](Self::in_current_context) to every type.
///
/// ```
/// use context_runtime::ContextExt;
///
/// assert_eq!((0..3).in_current_context().count(), 3);
/// ```
pub trait ContextExt: Sized {
    /// Ties a future, stream, sink or iterator to the context that is current here.
    ///
    /// ```
    /// use context_runtime::{scope, try_get, ContextExt};
    ///
    /// # #[tokio::main] async fn main() {
    /// let seen = scope('a', async {
    ///     tokio::spawn(async { *try_get::<char>().unwrap() }.in_current_context()).await
    /// });
    /// assert_eq!(seen.await.unwrap(), 'a');
    /// # }
    /// ```
    #[inline]
    fn in_current_context(self) -> Bound<Self> {
        Bound::new(Snapshot::current(), self)
    }
}

impl<T> ContextExt for T {}

impl<F: Future> Future for Bound<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        if !self.scoped.has_started() {
            letting_go::declare::<Self>();
        }
        self.project().scoped.poll(cx)
    }
}

impl<I: Iterator> Iterator for Bound<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.scoped.next()
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.scoped.nth(n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.scoped.size_hint()
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Bound<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.scoped.next_back()
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Bound<I> {}

impl<I: FusedIterator> FusedIterator for Bound<I> {}

impl<T> fmt::Debug for Bound<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scoped.fmt(f)
    }
}

#[cfg(feature = "futures")]
mod futures {
    use futures_core::{FusedFuture, FusedStream, Stream};
    use futures_sink::Sink;

    use super::{Bound, Context, Pin, Poll};

    impl<F: FusedFuture> FusedFuture for Bound<F> {
        fn is_terminated(&self) -> bool {
            self.scoped.is_terminated()
        }
    }

    impl<S: Stream> Stream for Bound<S> {
        type Item = S::Item;

        #[inline]
        fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<S::Item>> {
            self.project().scoped.poll_next(cx)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            self.scoped.size_hint()
        }
    }

    impl<S: FusedStream> FusedStream for Bound<S> {
        fn is_terminated(&self) -> bool {
            self.scoped.is_terminated()
        }
    }

    impl<S: Sink<Item>, Item> Sink<Item> for Bound<S> {
        type Error = S::Error;

        fn poll_ready(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
            self.project().scoped.poll_pinned(|sink| sink.poll_ready(cx))
        }

        fn start_send(self: Pin<&mut Self>, item: Item) -> Result<(), S::Error> {
            self.project().scoped.run_pinned(|sink| sink.start_send(item))
        }

        fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
            self.project().scoped.poll_pinned(|sink| sink.poll_flush(cx))
        }

        fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
            self.project().scoped.poll_pinned(|sink| sink.poll_close(cx))
        }
    }
}
