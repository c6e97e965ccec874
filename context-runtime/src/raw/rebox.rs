//! Wrapping a boxed future without changing its type.

use std::future::Future;
use std::mem::transmute;
use std::pin::Pin;
use std::ptr;
use std::task::{Context, Poll};

/// What a wrapper does with each poll of the future inside it, and with its drop.
pub trait Around: Send + Sync + Unpin + 'static {
    fn around<R>(&mut self, work: impl FnOnce() -> R) -> R;
}

struct Wrapper<F: ?Sized, A: Around> {
    future: Option<Pin<Box<F>>>,
    hook: A,
}

impl<F: Future + ?Sized, A: Around> Future for Wrapper<F, A> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let Self { future, hook } = self.get_mut();
        let future = future.as_mut().expect("it is there until the wrapper is dropped");
        hook.around(|| future.as_mut().poll(cx))
    }
}

impl<F: ?Sized, A: Around> Drop for Wrapper<F, A> {
    fn drop(&mut self) {
        self.hook.around(|| self.future = None);
    }
}

/// A `dyn Future`. To coerce a wrapper to `dyn Future<Output = T> + 'a` takes `T: 'a`, which a
/// parameter of the type `BoxFuture<'a, T>` does not imply.
pub trait Rebox {
    fn rebox(future: Pin<Box<Self>>, hook: impl Around) -> Pin<Box<Self>>;

    /// Does nothing to a box that this very function has returned.
    fn rebox_once<A: Around>(future: Pin<Box<Self>>, hook: impl FnOnce() -> A) -> Pin<Box<Self>>;
}

macro_rules! rebox {
    ($($marker:ident)*) => {
        impl<'a, T> Rebox for dyn Future<Output = T> $(+ $marker)* + 'a {
            fn rebox(future: Pin<Box<Self>>, hook: impl Around) -> Pin<Box<Self>> {
                let wrapped: Pin<Box<dyn Future<Output = T> $(+ $marker)* + '_>> =
                    Box::pin(Wrapper { future: Some(future), hook });
                // SAFETY: only the box's lifetime changes. The wrapper holds no `T`, only a
                // `'static` hook and a box of the very type that is returned, so it is valid for
                // as long as that box would have been. `T` stays in the type, so an output can be
                // used no longer than before.
                unsafe { transmute(wrapped) }
            }

            // A `dyn Future` can't be downcast, so this compares vtables. One type may have several
            // of those, which at worst costs another wrapper. Not inlined, so that it seldom does.
            #[inline(never)]
            fn rebox_once<A: Around>(future: Pin<Box<Self>>, hook: impl FnOnce() -> A) -> Pin<Box<Self>> {
                let given: *const (dyn Future<Output = T> $(+ $marker)* + '_) = &*future;
                let wrapper: *const (dyn Future<Output = T> $(+ $marker)* + '_) =
                    ptr::null::<Wrapper<Self, A>>();
                if ptr::eq(given, wrapper.with_addr(given.addr())) {
                    return future;
                }
                Self::rebox(future, hook())
            }
        }
    };
}
rebox!();
rebox!(Send);
rebox!(Send Sync);
