//! Runs one request: the builder first, then the inner service under the context it made.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::{fmt, mem};

use context_runtime::{Bound, Snapshot};
use http::request::Parts;
use http::{HeaderName, HeaderValue, Request, Response};
use pin_project_lite::pin_project;
use tower_service::Service;

use crate::builder::Building;
use crate::layer::Step;
use crate::{ContextBody, ContextLayer, carried};

/// A service wrapped in a [`ContextLayer`].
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
    inner: S,
}

impl<S> ContextService<S> {
    pub(crate) fn new(layer: ContextLayer, inner: S) -> Self {
        Self { layer, inner }
    }
}

impl<S, B, ResBody> Service<Request<B>> for ContextService<S>
where
    S: Service<Request<B>, Response = Response<ResBody>> + Clone,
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
        let outer = carried::enter_layer(&head.extensions, self.layer.origin);
        let (context, echo) = match &self.layer.step {
            Step::Now(build) => (outer.run(|| build(&mut head, &outer)), None),
            Step::Later(start) => {
                let building = start(head, outer.clone());
                return ContextFuture::waiting(building, outer, &mut self.inner, body);
            }
            Step::Inherit(inherited) if carried::has_met_a_layer(&head.extensions) => {
                (outer.or(inherited), None)
            }
            Step::Inherit(inherited) => {
                (carried::for_new_request(inherited, self.layer.origin), None)
            }
            #[cfg(feature = "request-id")]
            Step::RequestId => {
                let id = crate::RequestId::assign(&mut head.headers);
                let echo = id.to_header();
                (outer.with(id), Some(echo))
            }
        };
        let state = State::call(&mut self.inner, head, body, &context);
        ContextFuture { state, context, echo }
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
        context: Snapshot,
        echo: Option<(HeaderName, HeaderValue)>,
    }
}

pin_project! {
    #[project = StateProjection]
    enum State<S, B, F> {
        Building { building: Bound<Building>, waiting: Option<(S, B)> },
        Calling { #[pin] future: Bound<F> },
    }
}

impl<S: Service<Request<B>>, B> State<S, B, S::Future> {
    fn call(inner: &mut S, mut head: Parts, body: B, context: &Snapshot) -> Self {
        mark!(calls_inner);
        carried::attach_to_request(&mut head.extensions, context);
        let future = context.run(|| inner.call(Request::from_parts(head, body)));
        Self::Calling { future: context.bind(future) }
    }
}

impl<S: Service<Request<B>> + Clone, B> ContextFuture<S, B> {
    fn waiting(building: Building, context: Snapshot, inner: &mut S, body: B) -> Self {
        // Readiness belongs to the service that was polled, and a clone does not have it.
        let unready = inner.clone();
        let waiting = Some((mem::replace(inner, unready), body));
        let state = State::Building { building: context.bind(building), waiting };
        Self { state, context, echo: None }
    }
}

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
                    let (mut inner, body) = waiting.take().expect("polled after completion");
                    match built {
                        Ok((head, context)) => {
                            this.state.set(State::call(&mut inner, head, body, &context));
                            *this.context = context;
                        }
                        Err(rejection) => break rejection.into_response(),
                    }
                }
                StateProjection::Calling { future } => {
                    let response = ready!(future.poll(cx))?;
                    break response.map(|body| ContextBody::new(body, this.context.clone()));
                }
            }
        };
        carried::attach_to_response(response.extensions_mut(), this.context);
        if let Some((name, value)) = this.echo.take() {
            response.headers_mut().insert(name, value);
        }
        Poll::Ready(Ok(response))
    }
}

impl<S: Service<Request<B>>, B> fmt::Debug for ContextFuture<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContextFuture").field("context", &self.context).finish_non_exhaustive()
    }
}
