//! Runs one request through a layer. First comes the *builder*, the user's function that makes the
//! value, and then the inner service, under the context that has the value.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::{fmt, mem};

use context_runtime::__private::{LayerContext, current_values, run_under};
use http::request::Parts;
use http::{Request, Response};
use pin_project_lite::pin_project;
use tower_service::Service;

use crate::builder::Building;
use crate::inner::{Inner, Reserved};
use crate::layer::Step;
use crate::request::{self, SoFar};
use crate::{ContextBody, ContextLayer, Rejection, access_log};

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
        let is_first = matches!(so_far, SoFar::Nothing);
        let outer = || match so_far {
            SoFar::Current => current_values(),
            SoFar::Carried(context) => context.snapshot(),
            SoFar::Nothing => request::start(),
        };
        let (mut context, echoes_id) = match &self.layer.step {
            Step::Now(build) if matches!(so_far, SoFar::Current) => {
                (build(&mut head, current_values()), false)
            }
            Step::Now(build) => {
                let outer = outer();
                (run_under(&outer, || build(&mut head, outer.clone())), false)
            }
            Step::Later(start) => {
                let outer = outer();
                let building = start(head, outer.clone());
                let rest = Some((self.inner.reserve(), body));
                let waiting = Some(Box::new(Waiting { building, built: None, rest }));
                let context = LayerContext::new(outer);
                return ContextFuture {
                    future: None,
                    waiting,
                    context,
                    is_first,
                    echoes_id: false,
                };
            }
            Step::Inherit(inherited) => (LayerContext::new(outer().or(inherited)), false),
            #[cfg(feature = "request-id")]
            Step::RequestId => {
                (LayerContext::with(outer(), crate::RequestId::assign(&mut head.headers)), true)
            }
        };
        request::hand_on(&mut head.extensions, &mut context);
        let future =
            Some(call_inner(self.inner.get(), Request::from_parts(head, body), &mut context));
        ContextFuture { future, waiting: None, context, is_first, echoes_id }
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
        future: Option<S::Future>,
        // Boxed, so that a layer with no async builder has less to move.
        waiting: Option<Box<Waiting<S, B>>>,
        context: LayerContext,
        // This is the request's first layer, and has yet to end the request.
        is_first: bool,
        echoes_id: bool,
    }

    impl<S, B> PinnedDrop for ContextFuture<S, B>
    where
        S: Service<Request<B>>,
    {
        #[inline]
        fn drop(this: Pin<&mut Self>) {
            if this.future.is_some() || this.waiting.is_some() || this.is_first {
                this.cancel();
            }
        }
    }
}

/// A request that waits for an async builder, or for a service that it shares to be ready.
struct Waiting<S, B> {
    building: Building,
    built: Option<Parts>,
    rest: Option<(Reserved<S>, B)>,
}

#[inline(always)]
fn call_inner<S: Service<Request<B>>, B>(
    inner: &mut S,
    request: Request<B>,
    context: &mut LayerContext,
) -> S::Future {
    mark!(calls_inner);
    context.run(|| inner.call(request))
}

const ONCE: &str = "a future is not polled after it has completed";

impl<S: Service<Request<B>>, B> ContextFuture<S, B> {
    /// Runs an async builder, and then calls the inner service unless the builder has refused.
    #[cold]
    fn poll_builder(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Option<Rejection>, S::Error>> {
        let mut this = self.project();
        let waiting = this.waiting.as_mut().expect(ONCE);
        if waiting.built.is_none() {
            let (mut head, context) =
                match ready!(this.context.run(|| waiting.building.as_mut().poll(cx))) {
                    Ok(built) => built,
                    Err(rejection) => return Poll::Ready(Ok(Some(rejection))),
                };
            *this.context = context;
            request::hand_on(&mut head.extensions, this.context);
            waiting.built = Some(head);
        }
        let (inner, body) = waiting.rest.take().expect(ONCE);
        let mut request = |body| Request::from_parts(waiting.built.take().expect(ONCE), body);
        let future = match inner {
            Reserved::Ready(mut inner) => call_inner(&mut inner, request(body), this.context),
            Reserved::Shared(shared) => {
                let mut inner = shared.lock();
                if shared.poll_ready(&mut inner, cx)?.is_pending() {
                    waiting.rest = Some((Reserved::Shared(shared.clone()), body));
                    return Poll::Pending;
                }
                call_inner(&mut *inner, request(body), this.context)
            }
        };
        this.future.set(Some(future));
        *this.waiting = None;
        Poll::Ready(Ok(None))
    }

    #[cold]
    fn cancel(self: Pin<&mut Self>) {
        mark!(resumes::<Self>);
        let mut this = self.project();
        this.context.run(|| {
            this.future.set(None);
            *this.waiting = None;
        });
        if *this.is_first {
            drop(request::end(this.context));
        }
    }
}

impl<S, B, ResBody> Future for ContextFuture<S, B>
where
    S: Service<Request<B>, Response = Response<ResBody>>,
{
    type Output = Result<Response<ContextBody<ResBody>>, S::Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        mark!(resumes_layer::<Self>);
        if self.future.is_none() {
            if let Some(rejection) = ready!(self.as_mut().poll_builder(cx))? {
                let mut response = rejection.into_answer();
                let this = self.project();
                if mem::take(this.is_first) {
                    access_log::attach(response.extensions_mut(), request::end(this.context));
                }
                return Poll::Ready(Ok(response));
            }
        }
        let mut this = self.project();
        let mut polled = this.context.run(|| {
            let polled = this.future.as_mut().as_pin_mut().expect(ONCE).poll(cx);
            if polled.is_ready() {
                this.future.set(None);
            }
            polled
        });
        if let (Poll::Ready(Ok(response)), true) = (&mut polled, *this.is_first | *this.echoes_id) {
            #[cfg(feature = "request-id")]
            if *this.echoes_id {
                crate::RequestId::echo(this.context, response.headers_mut());
            }
            if mem::take(this.is_first) {
                access_log::attach(response.extensions_mut(), request::end(this.context));
            }
        }
        polled
            .map_ok(|response| response.map(|body| ContextBody::new(body, mem::take(this.context))))
    }
}

impl<S: Service<Request<B>>, B> fmt::Debug for ContextFuture<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContextFuture").field("context", &self.context).finish_non_exhaustive()
    }
}
