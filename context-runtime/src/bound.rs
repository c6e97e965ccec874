//! Futures, streams, sinks and iterators that are tied to one context.

use std::fmt;
use std::future::Future;
use std::iter::FusedIterator;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::job::JobCapture;
use crate::locals::Locals;
use crate::own_context;
use crate::place::Place;
use crate::raw::{Capture, Effect, Frame, Lease};
use crate::scoped::{Policy, Scoped};

/// No scope outside it changes the context.
#[derive(Clone, Debug)]
pub(crate) struct Exact(Effect, Locals);

impl Policy for Exact {
    const NAME: &'static str = "Bound";
    const IS_NEW_PLACE: bool = true;
    const DROPS_WHEN_DONE: bool = false;

    #[inline]
    fn effect(&self) -> Effect {
        self.0
    }

    #[inline]
    fn locals(&self) -> Option<&Locals> {
        Some(&self.1)
    }

    #[inline]
    fn follow_wrapper(&self, _: &Capture) -> Option<Frame> {
        None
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
    pub(crate) fn to(frame: Frame, locals: Locals, inner: T) -> Self {
        mark!(wraps_exactly::<Scoped<T, Exact>>);
        let context = Lease::new(frame, Place::current());
        Self { scoped: Scoped::with(Exact(Effect::Replaces, locals), context, inner) }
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
        mark!(wraps_exactly::<Scoped<Self, Exact>>);
        // Nothing is hidden, so what was proved for the future stays there under `isolate`.
        Bound { scoped: Scoped::here(Exact(Effect::Extends, Locals::capture()), self) }
    }
}

impl<T> ContextExt for T {}

/// The future of an async closure that is pinned to `capture`.
pub fn pin_future<F>(capture: &JobCapture, future: F) -> Bound<F> {
    mark!(wraps_pinned::<Scoped<F, Exact>>);
    let context = Lease::new(capture.frame.clone(), capture.place);
    let policy = Exact(Effect::Extends, capture.locals.clone());
    Bound { scoped: Scoped::with(policy, context, future) }
}

impl<F: Future> Future for Bound<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        own_context::declare::<Self>(self.scoped.policy().own_context());
        self.project().scoped.poll(cx)
    }
}

// `fold` and its kin keep their defaults, which run the consumer's closure outside this context.
impl<I: Iterator> Iterator for Bound<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.scoped.run_mut(I::next)
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.scoped.run_mut(|iterator| iterator.nth(n))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.scoped.run_shared(I::size_hint)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Bound<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.scoped.run_mut(I::next_back)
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
            self.scoped.run_shared(F::is_terminated)
        }
    }

    impl<S: Stream> Stream for Bound<S> {
        type Item = S::Item;

        #[inline]
        fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<S::Item>> {
            self.project().scoped.run_pinned(|stream| stream.poll_next(cx))
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            self.scoped.run_shared(S::size_hint)
        }
    }

    impl<S: FusedStream> FusedStream for Bound<S> {
        fn is_terminated(&self) -> bool {
            self.scoped.run_shared(S::is_terminated)
        }
    }

    impl<S: Sink<Item>, Item> Sink<Item> for Bound<S> {
        type Error = S::Error;

        fn poll_ready(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
            self.project().scoped.run_pinned(|sink| sink.poll_ready(cx))
        }

        fn start_send(self: Pin<&mut Self>, item: Item) -> Result<(), S::Error> {
            self.project().scoped.run_pinned(|sink| sink.start_send(item))
        }

        fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
            self.project().scoped.run_pinned(|sink| sink.poll_flush(cx))
        }

        fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
            self.project().scoped.run_pinned(|sink| sink.poll_close(cx))
        }
    }
}
