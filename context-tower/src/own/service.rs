//! Holds a request's value while the inner service runs, and then runs the last step.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use context_runtime::Snapshot;
use http::{Request, Response};
use pin_project_lite::pin_project;
use tower_service::Service;

use super::finish::{Finish, Finishing};
use crate::ContextBody;

/// The part of an [`OwnLayer`](crate::OwnLayer)'s service that ends the value.
#[derive(Clone, Debug)]
pub struct OwnService<S> {
    pub(super) inner: S,
}

impl<S, B, ResBody> Service<Request<B>> for OwnService<S>
where
    S: Service<Request<B>, Response = Response<ResBody>>,
{
    type Response = Response<ContextBody<ResBody>>;
    type Error = S::Error;
    type Future = OwnFuture<S::Future, ResBody>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: Request<B>) -> Self::Future {
        let finish = Finish::take_from(request.extensions_mut());
        OwnFuture { state: State::Calling { future: self.inner.call(request), finish } }
    }
}

pin_project! {
    /// The future of an [`OwnService`].
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct OwnFuture<F, B> {
        #[pin]
        state: State<F, B>,
    }
}

pin_project! {
    #[project = StateProjection]
    enum State<F, B> {
        Calling { #[pin] future: F, finish: Option<Finish> },
        Finishing { finishing: Finishing, body: Option<B> },
    }
}

const ONCE: &str = "a future is not polled after it has completed";

impl<F, B, E> Future for OwnFuture<F, B>
where
    F: Future<Output = Result<Response<B>, E>>,
{
    type Output = Result<Response<ContextBody<B>>, E>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut state = self.project().state;
        loop {
            match state.as_mut().project() {
                StateProjection::Calling { future, finish } => {
                    // On the stack, an error or a panic drops it, however long this future is kept.
                    let held = finish.take().expect(ONCE);
                    let Poll::Ready(response) = future.poll(cx)? else {
                        *finish = Some(held);
                        return Poll::Pending;
                    };
                    let (head, body) = response.into_parts();
                    state.set(State::Finishing { finishing: held.start(head), body: Some(body) });
                }
                StateProjection::Finishing { finishing, body } => {
                    let finished = ready!(finishing.as_mut().poll(cx));
                    let body = ContextBody::new(body.take().expect(ONCE), Snapshot::current());
                    return Poll::Ready(Ok(match finished {
                        Ok(head) => Response::from_parts(head, body),
                        Err(rejection) => rejection.into_response(),
                    }));
                }
            }
        }
    }
}

impl<F, B> fmt::Debug for OwnFuture<F, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnFuture").finish_non_exhaustive()
    }
}
