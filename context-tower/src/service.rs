//! Runs one request: the builder first, then the inner service under the context it made.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use context_runtime::__private::{current_values, run_under};
use context_runtime::{Bound, Snapshot};
use http::request::Parts;
use http::{HeaderValue, Request, Response};
use pin_project_lite::pin_project;
use tower_service::Service;

use crate::builder::Building;
use crate::inner::{Inner, Reserved, Shared};
use crate::layer::Step;
use crate::request::{self, REQUEST_ID, SoFar, Unanswered};
use crate::{ContextBody, ContextLayer, access_log};

/// A service wrapped in a [`ContextLayer`]. The service need not be `Clone`.
///
/// ```
/// use context_tower::{ContextLayer, ContextService};
/// use tower::Layer;
///
/// let app: ContextService<axum::Router> = ContextLayer::inherit().layer(axum::Router::new());
/// ```
#[derive(Clone, Debug)]
pub struct ContextService<S> {
    layer: ContextLayer,
    inner: Inner<S>,
}

impl<S> ContextService<S> {
    pub(crate) fn new(layer: ContextLayer, inner: S) -> Self {
        Self { layer, inner: Inner::new(inner) }
    }
}

impl<S, B, ResBody> Service<Request<B>> for ContextService<S>
where
    S: Service<Request<B>, Response = Response<ResBody>>,
{
    type Response = Response<ContextBody<ResBody>>;
    type Error = S::Error;
    type Future = ContextFuture<S, B>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        mark!(runs_layer::<Self::Future>);
        let (mut head, body) = request.into_parts();
        let so_far = SoFar::of(&head.extensions);
        let (unanswered, outer) = match &so_far {
            SoFar::Current => (None, current_values()),
            SoFar::Carried(context) => (None, context.clone()),
            SoFar::Nothing => {
                let (unanswered, context) = Unanswered::start();
                (Some(unanswered), context)
            }
        };
        let (context, echo) = match &self.layer.step {
            Step::Now(build) if matches!(so_far, SoFar::Current) => {
                (build(&mut head, &outer), None)
            }
            Step::Now(build) => (run_under(&outer, || build(&mut head, &outer)), None),
            Step::Later(start) => {
                let building = outer.bind(start(head, outer.clone()));
                let waiting = Some((self.inner.reserve(), body));
                let state = State::Building { building, waiting };
                return ContextFuture { state, unanswered, context: outer, echo: None };
            }
            Step::Inherit(inherited) => (outer.or(inherited), None),
            #[cfg(feature = "request-id")]
            Step::RequestId => {
                let id = crate::RequestId::assign(&mut head.headers);
                let echo = id.to_header();
                (outer.with(id), Some(echo))
            }
        };
        let state = State::call(self.inner.get(), head, body, &context);
        ContextFuture { state, unanswered, context, echo }
    }
}

pin_project! {
    /// The future of a [`ContextService`]. If it is dropped early, the inner future's destructors
    /// still see the context.
    ///
    /// ```
    /// use context_tower::{ContextFuture, ContextLayer};
    /// use tower::{Layer, Service};
    ///
    /// # #[tokio::main] async fn main() {
    /// let mut app = ContextLayer::inherit().layer(axum::Router::new());
    /// let future: ContextFuture<_, _> = app.call(http::Request::new(String::new()));
    /// assert_eq!(future.await.unwrap().status(), 404);
    /// # }
    /// ```
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct ContextFuture<S, B>
    where
        S: Service<Request<B>>,
    {
        #[pin]
        state: State<S, B, S::Future>,
        // Only in a request's first layer.
        unanswered: Option<Unanswered>,
        context: Snapshot,
        echo: Option<HeaderValue>,
    }
}

pin_project! {
    #[project = StateProjection]
    enum State<S, B, F> {
        Building { building: Bound<Building>, waiting: Option<(Reserved<S>, B)> },
        Built { waiting: Option<(Arc<Shared<S>>, B, Box<Parts>)> },
        Calling { #[pin] future: Bound<F> },
    }
}

impl<S: Service<Request<B>>, B> State<S, B, S::Future> {
    fn call(inner: &mut S, mut head: Parts, body: B, context: &Snapshot) -> Self {
        mark!(calls_inner);
        request::hand_on(&mut head.extensions, context);
        let future = run_under(context, || inner.call(Request::from_parts(head, body)));
        Self::Calling { future: context.bind(future) }
    }
}

const ONCE: &str = "a future is not polled after it has completed";

impl<S, B, ResBody> Future for ContextFuture<S, B>
where
    S: Service<Request<B>, Response = Response<ResBody>>,
{
    type Output = Result<Response<ContextBody<ResBody>>, S::Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        mark!(resumes_layer::<Self>);
        let mut this = self.project();
        let mut response = loop {
            match this.state.as_mut().project() {
                StateProjection::Building { building, waiting } => {
                    let built = ready!(Pin::new(building).poll(cx));
                    let (inner, body) = waiting.take().expect(ONCE);
                    let (head, context) = match built {
                        Ok(built) => built,
                        Err(rejection) => break rejection.into_answer(),
                    };
                    *this.context = context;
                    this.state.set(match inner {
                        Reserved::Ready(mut inner) => {
                            State::call(&mut inner, head, body, this.context)
                        }
                        Reserved::Shared(inner) => {
                            State::Built { waiting: Some((inner, body, Box::new(head))) }
                        }
                    });
                }
                StateProjection::Built { waiting } => {
                    let shared = waiting.as_ref().expect(ONCE).0.clone();
                    let mut inner = shared.lock();
                    ready!(shared.poll_ready(&mut inner, cx))?;
                    let (_, body, head) = waiting.take().expect(ONCE);
                    this.state.set(State::call(&mut *inner, *head, body, this.context));
                }
                StateProjection::Calling { future } => {
                    let response = ready!(future.poll(cx))?;
                    break response.map(|body| ContextBody::new(body, this.context.clone()));
                }
            }
        };
        if let Some(reached) = this.unanswered.take().and_then(|request| request.answer()) {
            access_log::attach(response.extensions_mut(), reached);
        }
        if let Some(id) = this.echo.take() {
            response.headers_mut().insert(REQUEST_ID, id);
        }
        Poll::Ready(Ok(response))
    }
}

impl<S: Service<Request<B>>, B> fmt::Debug for ContextFuture<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContextFuture").field("context", &self.context).finish_non_exhaustive()
    }
}
