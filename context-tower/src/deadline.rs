//! The layer that gives each request a deadline, and answers when it passes.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use context_runtime::__private::{LayerContext, current_values};
use context_runtime::{Deadline, try_get};
use http::{HeaderMap, HeaderName, Request, Response};
use pin_project_lite::pin_project;
use tokio::time::{Sleep, sleep};
use tower_layer::Layer;
use tower_service::Service;

use crate::grpc::Grpc;
use crate::request::RequestState;
use crate::timeouts::TimeoutHeader;
use crate::{ContextBody, ContextLayer, ContextService, Rejection};

/// How often a request that is out of time looks whether a commit still holds it.
const LOOK_AGAIN: Duration = Duration::from_millis(50);

/// Installs a [`Deadline`], and gives up on a request whose response has not begun by then.
///
/// A request gets the cap, or less if it is a gRPC call with a shorter `grpc-timeout`. When the time
/// passes, the inner future is dropped, and the answer is 504, or `DEADLINE_EXCEEDED` for gRPC. A
/// request whose [transaction](crate::Transactions) has begun to commit is not given up.
///
/// The deadline ends when the request is answered. A body that streams, a WebSocket or a spawned
/// task has no limit from then on.
///
/// Put it outside the layers that await, so that their time counts.
///
/// ```
/// use std::time::Duration;
///
/// use axum::{Router, body::Body, routing::get};
/// use context_tower::DeadlineLayer;
/// use tower::ServiceExt;
///
/// # #[tokio::main] async fn main() {
/// let app = Router::new()
///     .route("/", get(std::future::pending::<()>))
///     .layer(DeadlineLayer::new(Duration::from_millis(5)));
///
/// assert_eq!(app.oneshot(http::Request::new(Body::empty())).await.unwrap().status(), 504);
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use = "a layer does nothing until it wraps a service"]
pub struct DeadlineLayer {
    cap: Duration,
    headers: Vec<TimeoutHeader>,
    trusts_any_request: bool,
}

impl DeadlineLayer {
    /// A layer that gives no request more than `cap`.
    pub fn new(cap: Duration) -> Self {
        mark!(makes_layer::<Deadline>);
        Self { cap, headers: Vec::new(), trusts_any_request: false }
    }

    /// Also reads a number of milliseconds from the header `name`. The shortest time counts.
    ///
    /// ```
    /// # use std::time::Duration;
    /// let header = http::HeaderName::from_static("x-timeout-ms");
    /// let layer = context_tower::DeadlineLayer::new(Duration::from_secs(30)).header(header);
    /// ```
    pub fn header(mut self, name: HeaderName) -> Self {
        mark!(makes_layer::<Deadline>);
        self.headers.push(TimeoutHeader::Milliseconds(name));
        self
    }

    /// Obeys `grpc-timeout` on plain HTTP requests too, which is where a `PropagateLayer` puts it.
    ///
    /// Any caller can then stop a handler at a moment of its choosing, so use this only for a
    /// service that outsiders can't reach.
    ///
    /// ```
    /// # use std::time::Duration;
    /// let layer = context_tower::DeadlineLayer::new(Duration::from_secs(30)).trust_grpc_timeout();
    /// ```
    pub fn trust_grpc_timeout(mut self) -> Self {
        mark!(makes_layer::<Deadline>);
        self.trusts_any_request = true;
        self
    }

    fn time_for(&self, request: &HeaderMap) -> Duration {
        let obeys_grpc = self.trusts_any_request || Grpc::of(request).is_some();
        let headers = self.headers.iter().chain(obeys_grpc.then_some(&TimeoutHeader::Grpc));
        headers.filter_map(|header| header.read(request)).fold(self.cap, Duration::min)
    }
}

impl<S> Layer<S> for DeadlineLayer {
    type Service = ContextService<DeadlineService<S>>;

    fn layer(&self, inner: S) -> Self::Service {
        let this = self.clone();
        let layer =
            ContextLayer::from_fn(std::any::type_name::<Deadline>(), move |request, outer| {
                RequestState::add(outer, Deadline::after(this.time_for(&request.headers)))
            });
        layer.layer(DeadlineService { inner })
    }
}

/// The part of a [`DeadlineLayer`]'s service that keeps the time.
#[derive(Clone, Debug)]
pub struct DeadlineService<S> {
    inner: S,
}

impl<S, B, ResBody> Service<Request<B>> for DeadlineService<S>
where
    S: Service<Request<B>, Response = Response<ResBody>>,
{
    type Response = Response<ContextBody<ResBody>>;
    type Error = S::Error;
    type Future = DeadlineFuture<S::Future>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let deadline = *try_get::<Deadline>().expect("the service outside has installed one");
        // A copy that does not end with the request, which may go on after its client has left.
        let deadline = Deadline::at(deadline.instant());
        if let Some(request) = try_get::<RequestState>() {
            request.start_attempt();
        }
        let grpc = Grpc::of(request.headers());
        let future = (!deadline.has_passed()).then(|| self.inner.call(request));
        DeadlineFuture { future, timer: None, deadline, grpc }
    }
}

pin_project! {
    /// The future of a [`DeadlineService`].
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct DeadlineFuture<F> {
        #[pin]
        future: Option<F>,
        // Set only once the inner future has had to wait.
        #[pin]
        timer: Option<Sleep>,
        deadline: Deadline,
        grpc: Option<Grpc>,
    }
}

impl<F, B, E> Future for DeadlineFuture<F>
where
    F: Future<Output = Result<Response<B>, E>>,
{
    type Output = Result<Response<ContextBody<B>>, E>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        if let Some(future) = this.future.as_mut().as_pin_mut() {
            // A late answer is better than none, since its work has been done.
            if let Poll::Ready(response) = future.poll(cx)? {
                let response = response
                    .map(|body| ContextBody::new(body, LayerContext::new(current_values())));
                return Poll::Ready(Ok(response));
            }
            loop {
                // This reads the clock and does not only wait for our timer. tonic has a timer for
                // the same moment, which may fire first and would answer `CANCELLED`.
                let left = this.deadline.remaining();
                if left.is_zero() {
                    if try_get::<RequestState>().is_none_or(|request| request.try_to_time_out()) {
                        break;
                    }
                    this.timer.set(Some(sleep(LOOK_AGAIN)));
                } else if this.timer.is_none() {
                    this.timer.set(Some(sleep(left)));
                }
                if let Some(timer) = this.timer.as_mut().as_pin_mut() {
                    ready!(timer.poll(cx));
                }
                this.timer.set(None);
            }
        }
        this.future.set(None);
        Poll::Ready(Ok(Rejection::too_late(this.grpc.take()).into_answer()))
    }
}

impl<F> fmt::Debug for DeadlineFuture<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeadlineFuture").field("deadline", &self.deadline).finish_non_exhaustive()
    }
}
