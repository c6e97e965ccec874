//! A request's owned value and its last step, with their types erased.

use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};

use context_runtime::__private::Owner;
use http::Extensions;
use http::response::Parts;

use crate::Rejection;
use crate::grpc::Grpc;
use crate::rejection::Refuse;

/// An async function of a value and a response's head whose future is `Send`.
pub trait SendFinisher<'a, T, Output>: FnOnce(T, &'a mut Parts) -> Self::Future {
    type Future: Future<Output = Output> + Send;
}

impl<'a, F, T, Fut> SendFinisher<'a, T, Fut::Output> for F
where
    F: FnOnce(T, &'a mut Parts) -> Fut,
    Fut: Future + Send,
{
    type Future = Fut;
}

pub(super) type Finishing = Pin<Box<dyn Future<Output = Result<Parts, Rejection>> + Send>>;

/// Dropping it drops the value.
pub(super) struct Finish(Box<dyn FnOnce(Parts) -> Finishing + Send>);

/// Takes a `Finish` from the builder to the service right beneath. An extension must be `Clone`.
#[derive(Clone)]
struct Passed(Arc<Mutex<Option<Finish>>>);

impl Finish {
    pub(super) fn new<K, F, T, R>(finish: F, owner: Owner<T>, grpc: Option<Grpc>) -> Self
    where
        K: Refuse<R>,
        F: for<'a> SendFinisher<'a, T, Result<(), R>> + Send + 'static,
        T: Send + 'static,
    {
        Self(Box::new(move |mut response| {
            Box::pin(async move {
                let Ok(value) = owner.handle().take().await else { return Ok(response) };
                let finished = finish(value, &mut response).await.map_err(K::refuse);
                match finished {
                    Ok(()) => Ok(response),
                    Err(refusal) => Err(refusal.into_rejection(grpc).await),
                }
            })
        }))
    }

    pub(super) fn start(self, response: Parts) -> Finishing {
        (self.0)(response)
    }

    /// `cargo context check` can't follow a value through a request's extensions. So it finds this
    /// call beside the builder, in a branch that is never taken.
    #[cfg(context_check)]
    pub(super) fn show_to_check<T: Send + 'static>(self, handle: context_runtime::Owned<T>) {
        let mut cx = std::task::Context::from_waker(std::task::Waker::noop());
        let mut finishing = self.start(http::Response::new(()).into_parts().0);
        _ = context_runtime::sync_scope(handle, || finishing.as_mut().poll(&mut cx));
    }

    pub(super) fn put_in(self, request: &mut Extensions) {
        request.insert(Passed(Arc::new(Mutex::new(Some(self)))));
    }

    pub(super) fn take_from(request: &mut Extensions) -> Option<Self> {
        request.remove::<Passed>()?.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
