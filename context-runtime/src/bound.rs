//! Futures, streams, sinks and iterators that are tied to one context.

use std::fmt;
use std::future::Future;
use std::iter::FusedIterator;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::cover::Cover;
use crate::raw::Effect;
use crate::Snapshot;

const PRESENT: &str = "the content is there until the wrapper is dropped";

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
    pub struct Bound<T> {
        #[pin]
        inner: Option<T>,
        cover: Cover,
    }

    impl<T> PinnedDrop for Bound<T> {
        #[inline]
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            this.cover.run(Effect::Replaces, || this.inner.set(None));
        }
    }
}

impl<T> Bound<T> {
    #[inline]
    pub(crate) fn new(cover: Cover, inner: T) -> Self {
        Self { inner: Some(inner), cover }
    }

    #[inline]
    fn run_pinned<R>(self: Pin<&mut Self>, work: impl FnOnce(Pin<&mut T>) -> R) -> R {
        let this = self.project();
        let inner = this.inner.as_pin_mut().expect(PRESENT);
        this.cover.run(Effect::Replaces, || work(inner))
    }

    #[inline]
    fn run_mut<R>(&mut self, work: impl FnOnce(&mut T) -> R) -> R {
        let inner = self.inner.as_mut().expect(PRESENT);
        self.cover.run(Effect::Replaces, || work(inner))
    }

    fn run_shared<R>(&self, work: impl FnOnce(&T) -> R) -> R {
        let inner = self.inner.as_ref().expect(PRESENT);
        self.cover.duplicate().run(Effect::Replaces, || work(inner))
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
        Bound::new(Snapshot::current().into_cover(), self)
    }
}

impl<T> ContextExt for T {}

impl<F: Future> Future for Bound<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        self.run_pinned(|future| future.poll(cx))
    }
}

// `fold` and its kin keep their defaults, which run the consumer's closure outside this context.
impl<I: Iterator> Iterator for Bound<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.run_mut(I::next)
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.run_mut(|iterator| iterator.nth(n))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.run_shared(I::size_hint)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Bound<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.run_mut(I::next_back)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Bound<I> {}

impl<I: FusedIterator> FusedIterator for Bound<I> {}

impl<T: Clone> Clone for Bound<T> {
    fn clone(&self) -> Self {
        Self { inner: Some(self.run_shared(T::clone)), cover: self.cover.duplicate() }
    }
}

impl<T> fmt::Debug for Bound<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bound").finish_non_exhaustive()
    }
}

#[cfg(feature = "futures")]
mod futures {
    use futures_core::{FusedFuture, FusedStream, Stream};
    use futures_sink::Sink;

    use super::{Bound, Context, Pin, Poll};

    impl<F: FusedFuture> FusedFuture for Bound<F> {
        fn is_terminated(&self) -> bool {
            self.run_shared(F::is_terminated)
        }
    }

    impl<S: Stream> Stream for Bound<S> {
        type Item = S::Item;

        #[inline]
        fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<S::Item>> {
            self.run_pinned(|stream| stream.poll_next(cx))
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            self.run_shared(S::size_hint)
        }
    }

    impl<S: FusedStream> FusedStream for Bound<S> {
        fn is_terminated(&self) -> bool {
            self.run_shared(S::is_terminated)
        }
    }

    impl<S: Sink<Item>, Item> Sink<Item> for Bound<S> {
        type Error = S::Error;

        fn poll_ready(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
            self.run_pinned(|sink| sink.poll_ready(cx))
        }

        fn start_send(self: Pin<&mut Self>, item: Item) -> Result<(), S::Error> {
            self.run_pinned(|sink| sink.start_send(item))
        }

        fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
            self.run_pinned(|sink| sink.poll_flush(cx))
        }

        fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
            self.run_pinned(|sink| sink.poll_close(cx))
        }
    }
}
