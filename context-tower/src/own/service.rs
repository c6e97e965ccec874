//! Holds a request's value while the inner service runs, and then runs the last step.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use context_runtime::__private::{LayerContext, current_values};
use http::{Request, Response};
use pin_project_lite::pin_project;
use tower_service::Service;

use super::body::OwnBody;
use super::ending::{Concluding, Ending, has_failed};
use crate::{ContextBody, grpc};

/// The part of the service of a [`Transactions`](crate::Transactions) or an
/// [`OwnLayer`](crate::OwnLayer) that ends the value.
#[derive(Clone, Debug)]
pub struct OwnService<S> {
    pub(super) inner: S,
}

impl<S, B, ResBody> Service<Request<B>> for OwnService<S>
where
    S: Service<Request<B>, Response = Response<ResBody>>,
{
    type Response = Response<ContextBody<OwnBody<ResBody>>>;
    type Error = S::Error;
    type Future = OwnFuture<S::Future, ResBody>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: Request<B>) -> Self::Future {
        let ending = Ending::take_from(request.extensions_mut());
        let _may_lock = ending.as_ref().map(|ending| ending.supervisor.enter());
        OwnFuture { state: State::Calling { future: self.inner.call(request), ending } }
    }
}

pin_project! {
    /// The future of an [`OwnService`].
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct OwnFuture<F, B> {
        #[pin]
        state: State<F, B>,
    }

    impl<F, B> PinnedDrop for OwnFuture<F, B> {
        fn drop(this: Pin<&mut Self>) {
            let mut state = this.project().state;
            if let StateProjection::Calling { ending: Some(ending), .. } = state.as_mut().project() {
                let _destructors_may_lock = ending.supervisor.enter();
                state.set(State::Done);
            }
        }
    }
}

pin_project! {
    #[project = StateProjection]
    enum State<F, B> {
        Calling { #[pin] future: F, ending: Option<Ending> },
        Concluding { concluding: Concluding, body: Option<B> },
        Done,
    }
}

const ONCE: &str = "a future is not polled after it has completed";

impl<F, B, E> Future for OwnFuture<F, B>
where
    F: Future<Output = Result<Response<B>, E>>,
{
    type Output = Result<Response<ContextBody<OwnBody<B>>>, E>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut state = self.project().state;
        let (head, body) = loop {
            match state.as_mut().project() {
                StateProjection::Calling { future, ending } => {
                    // Moved to the stack, so that an error or a panic rolls the value back at once,
                    // however long the caller keeps this future.
                    let mut held = ending.take().expect(ONCE);
                    let Poll::Ready(response) = held.supervisor.poll(cx, |cx| future.poll(cx))?
                    else {
                        *ending = Some(held);
                        return Poll::Pending;
                    };
                    // A finished future may still hold the guard.
                    let _destructors_may_lock = held.supervisor.enter();
                    state.set(State::Done);
                    let (mut head, body) = response.into_parts();
                    if !has_failed(&head) && grpc::status_is_in_trailers(&head.headers) {
                        let body = OwnBody::ending_with_trailers(body, held, &mut head);
                        break (head, body);
                    }
                    state.set(State::Concluding {
                        concluding: held.conclude(head),
                        body: Some(body),
                    });
                }
                StateProjection::Concluding { concluding, body } => {
                    let concluded = ready!(concluding.as_mut().poll(cx));
                    let body = body.take().expect(ONCE);
                    match concluded {
                        Ok(head) => break (head, OwnBody::after_the_end(body)),
                        Err(rejection) => return Poll::Ready(Ok(rejection.into_answer())),
                    }
                }
                StateProjection::Done => panic!("{ONCE}"),
            }
        };
        Poll::Ready(Ok(Response::from_parts(
            head,
            ContextBody::new(body, LayerContext::new(current_values())),
        )))
    }
}

impl<F, B> fmt::Debug for OwnFuture<F, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnFuture").finish_non_exhaustive()
    }
}
