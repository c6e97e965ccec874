//! The wrapper around every annotated async function, async block and `stream!`.

use std::cell::Cell;
use std::future::Future;
use std::mem::{self, ManuallyDrop};
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::context::{switch_back, switch_to_merged, Winner};
use crate::own_context::{self, OwnContext};
use crate::place::Place;
use crate::raw::{Around, Capture, Frame, Lease};

pin_project! {
    /// Runs and drops `inner` under the context it was made in, unless a scope covers that.
    #[derive(Debug)]
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Carried<T> {
        // Not an `Option` that `drop` could empty: each layer of type between two async functions
        // counts against the compiler's depth limit. Instead `drop` switches the context, `inner`
        // is dropped, and `context` switches back.
        #[pin]
        inner: T,
        context: SwitchBack,
    }

    impl<T> PinnedDrop for Carried<T> {
        #[inline]
        fn drop(this: Pin<&mut Self>) {
            let context = this.project().context;
            if !context.0.is_current() {
                context.switch();
            }
        }
    }
}

/// The captured context. During a drop, the context to return to.
#[derive(Debug)]
struct SwitchBack(ManuallyDrop<Capture>);

impl SwitchBack {
    /// As `extern "C"` it needs no path for unwinding, which would put a second copy of the
    /// future's drop in every wrapper. A panic would abort, so it must run no destructor: each
    /// frame here is moved on, or still has a count elsewhere.
    #[cold]
    #[inline(never)]
    extern "C" fn switch(&mut self) {
        let capture = &mut *self.0;
        let previous = match capture.winner() {
            Winner::Own => capture.hand_to_thread(),
            // So that `drop` finds nothing to switch back.
            Winner::Current => return capture.place = Place::current(),
            Winner::Merged(merged) => {
                Aside::push(mem::take(&mut capture.frame));
                switch_to_merged(merged, capture.place)
            }
        };
        *capture = Capture { place: previous.place, frame: previous.into_frame() };
    }

    #[cold]
    #[inline(never)]
    fn finish(&mut self) {
        let frame = mem::take(&mut self.0.frame);
        let _own = self.0.place.if_awaiting_link().and_then(|_| Aside::pop());
        if !self.0.is_current() {
            drop(switch_back(Lease::new(frame, self.0.place)));
        }
    }
}

/// The frames of the futures that are being dropped under merged contexts, innermost first. Each
/// one's capture holds the context to return to instead.
struct Aside {
    _frame: Frame,
    outer: Option<Box<Aside>>,
}

// With no destructor, so that other thread-locals' destructors can use it.
thread_local!(static ASIDE: ManuallyDrop<Cell<Option<Box<Aside>>>> = const { ManuallyDrop::new(Cell::new(None)) });

impl Aside {
    fn push(frame: Frame) {
        ASIDE.with(|aside| aside.set(Some(Box::new(Self { _frame: frame, outer: aside.take() }))));
    }

    fn pop() -> Option<Box<Self>> {
        let mut innermost = ASIDE.with(|aside| aside.take())?;
        ASIDE.with(|aside| aside.set(innermost.outer.take()));
        Some(innermost)
    }
}

impl Drop for SwitchBack {
    #[inline]
    fn drop(&mut self) {
        let Capture { frame, place } = &mut *self.0;
        if !frame.give_back_in(*place) {
            self.finish();
        }
    }
}

impl<T> Carried<T> {
    #[inline]
    pub fn new(inner: T) -> Self {
        mark!(wraps::<Self>);
        Self::under(Capture::now(), inner)
    }

    #[inline]
    pub fn under(capture: Capture, inner: T) -> Self {
        mark!(wraps_with_capture::<Self>);
        Self { inner, context: SwitchBack(ManuallyDrop::new(capture)) }
    }
}

fn declare<F>() {
    own_context::declare::<F>(OwnContext::Inherited);
}

impl<F: Future> Future for Carried<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        mark!(resumes::<Self>);
        let this = self.project();
        this.context.0.lend(declare::<Self>, || this.inner.poll(cx))
    }
}

/// A wrapper with nothing in it, through which a boxed future is polled.
impl Around for Carried<()> {
    fn around<R>(&mut self, work: impl FnOnce() -> R) -> R {
        mark!(resumes::<Self>);
        self.context.0.lend(|| {}, work)
    }
}

#[cfg(feature = "futures")]
impl<S: futures_core::Stream> futures_core::Stream for Carried<S> {
    type Item = S::Item;

    #[inline]
    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<S::Item>> {
        mark!(resumes::<Self>);
        let this = self.project();
        this.context.0.lend(declare::<Self>, || this.inner.poll_next(cx))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        mark!(resumes::<Self>);
        let _restored = self.context.0.enter_as_future();
        self.inner.size_hint()
    }
}

#[cfg(feature = "futures")]
impl<S: futures_core::FusedStream> futures_core::FusedStream for Carried<S> {
    fn is_terminated(&self) -> bool {
        self.inner.is_terminated()
    }
}
