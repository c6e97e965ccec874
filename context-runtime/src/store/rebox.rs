//! Wrapping a boxed future, stream or iterator without changing its type.

use std::future::Future;
use std::mem::transmute;
use std::pin::Pin;
use std::ptr;
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

#[cfg(feature = "futures")]
use futures_core::Stream;

/// What a wrapper does with each use of the work inside it, and with its drop.
pub trait Around: Send + Sync + Unpin + 'static {
    fn around<R>(&mut self, work: impl FnOnce() -> R) -> R;

    fn around_shared<R>(&self, work: impl FnOnce() -> R) -> R;

    /// Does what one more wrapper of this kind would.
    fn renew(&mut self);

    /// Called after each poll of a future.
    fn polled(&mut self, is_pending: bool);
}

const PRESENT: &str = "it is there until the wrapper is dropped";

struct Wrapper<B, A: Around> {
    boxed: Option<B>,
    hook: A,
}

/// A `dyn Future` has no method but `poll`, so a waker with this table asks a wrapper to renew.
static RENEW: RawWakerVTable =
    RawWakerVTable::new(|data| RawWaker::new(data, &RENEW), |_| {}, |_| {}, |_| {});

impl<F: Future + ?Sized, A: Around> Future for Wrapper<Pin<Box<F>>, A> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let Self { boxed, hook } = self.get_mut();
        if ptr::eq(cx.waker().vtable(), &RENEW) {
            hook.renew();
            return Poll::Pending;
        }
        let poll = hook.around(|| boxed.as_mut().expect(PRESENT).as_mut().poll(cx));
        hook.polled(poll.is_pending());
        poll
    }
}

#[cfg(feature = "futures")]
impl<S: Stream + ?Sized, A: Around> Stream for Wrapper<Pin<Box<S>>, A> {
    type Item = S::Item;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<S::Item>> {
        let Self { boxed, hook } = self.get_mut();
        hook.around(|| boxed.as_mut().expect(PRESENT).as_mut().poll_next(cx))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.hook.around_shared(|| self.boxed.as_ref().expect(PRESENT).size_hint())
    }
}

impl<I: Iterator + ?Sized, A: Around> Iterator for Wrapper<Box<I>, A> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.hook.around(|| self.boxed.as_mut().expect(PRESENT).next())
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.hook.around(|| self.boxed.as_mut().expect(PRESENT).nth(n))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.hook.around_shared(|| self.boxed.as_ref().expect(PRESENT).size_hint())
    }
}

impl<B, A: Around> Drop for Wrapper<B, A> {
    fn drop(&mut self) {
        self.hook.around(|| self.boxed = None);
    }
}

/// A `dyn Future` or `dyn Stream`. To coerce a wrapper to `dyn Future<Output = T> + 'a` takes
/// `T: 'a`, which the type `BoxFuture<'a, T>` does not imply.
pub trait Rebox {
    fn rebox(work: Pin<Box<Self>>, hook: impl Around) -> Pin<Box<Self>>;

    /// The same, but a future that this very function has returned is renewed and not wrapped again.
    fn rebox_once<A: Around>(work: Pin<Box<Self>>, hook: impl FnOnce() -> A) -> Pin<Box<Self>> {
        Self::rebox(work, hook())
    }
}

/// A `dyn Iterator`.
pub trait ReboxIterator {
    fn rebox(work: Box<Self>, hook: impl Around) -> Box<Self>;
}

/// `$new(wrapper)`, as the type of `$work`. `$short` is that type with a lifetime left open.
macro_rules! wrap_as {
    ($short:ty, $new:path, $work:ident, $hook:ident) => {{
        let wrapped: $short = $new(Wrapper { boxed: Some($work), hook: $hook });
        // SAFETY: only the box's lifetime changes. The wrapper holds no `T`, only a `'static` hook
        // and a box of the very type that is returned, so it is valid for as long as that box would
        // have been. `T` stays in the type, so an item can be used no longer than before.
        unsafe { transmute(wrapped) }
    }};
}

macro_rules! rebox {
    ($($marker:ident)*) => {
        impl<'a, T> Rebox for dyn Future<Output = T> $(+ $marker)* + 'a {
            fn rebox(work: Pin<Box<Self>>, hook: impl Around) -> Pin<Box<Self>> {
                wrap_as!(Pin<Box<dyn Future<Output = T> $(+ $marker)* + '_>>, Box::pin, work, hook)
            }

            // A `dyn Future` can't be downcast, so this compares vtables. One type may have several
            // of those, which at worst costs another wrapper. Not inlined, so that it seldom does.
            #[inline(never)]
            fn rebox_once<A: Around>(mut work: Pin<Box<Self>>, hook: impl FnOnce() -> A) -> Pin<Box<Self>> {
                let given: *const (dyn Future<Output = T> $(+ $marker)* + '_) = &*work;
                let wrapper: *const (dyn Future<Output = T> $(+ $marker)* + '_) =
                    ptr::null::<Wrapper<Pin<Box<Self>>, A>>();
                if !ptr::eq(given, wrapper.with_addr(given.addr())) {
                    return Self::rebox(work, hook());
                }
                // SAFETY: no function in the table does anything with the data.
                let renew = unsafe { Waker::new(ptr::null(), &RENEW) };
                let _pending = work.as_mut().poll(&mut Context::from_waker(&renew));
                work
            }
        }

        #[cfg(feature = "futures")]
        impl<'a, T> Rebox for dyn Stream<Item = T> $(+ $marker)* + 'a {
            fn rebox(work: Pin<Box<Self>>, hook: impl Around) -> Pin<Box<Self>> {
                wrap_as!(Pin<Box<dyn Stream<Item = T> $(+ $marker)* + '_>>, Box::pin, work, hook)
            }
        }

        impl<'a, T> ReboxIterator for dyn Iterator<Item = T> $(+ $marker)* + 'a {
            fn rebox(work: Box<Self>, hook: impl Around) -> Box<Self> {
                wrap_as!(Box<dyn Iterator<Item = T> $(+ $marker)* + '_>, Box::new, work, hook)
            }
        }
    };
}
rebox!();
rebox!(Send);
rebox!(Sync);
rebox!(Send Sync);
