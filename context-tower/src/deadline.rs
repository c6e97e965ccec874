//! The layer that gives each request a deadline, and answers when it passes.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use context_runtime::{Deadline, Snapshot, try_get};
use http::{HeaderName, Request, Response, StatusCode};
use pin_project_lite::pin_project;
use tokio::time::{Sleep, sleep};
use tower_layer::Layer;
use tower_service::Service;

use crate::grpc::{Code, Grpc};
use crate::timeouts::TimeoutHeader;
use crate::{ContextBody, ContextLayer, ContextService};

/// Installs a [`Deadline`], and gives up on a request whose response has not begun by then.
///
/// The time is the request's `grpc-timeout`, up to a cap. Without that header, or with a malformed
/// one, it is the cap. When it passes, the inner future is dropped, and the answer is 504, or
/// `DEADLINE_EXCEEDED` for gRPC. A body that streams is not cut off.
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
///     .layer(DeadlineLayer::new(Duration::from_secs(30)));
///
/// let request = http::Request::get("/").header("grpc-timeout", "5m").body(Body::empty());
/// assert_eq!(app.oneshot(request.unwrap()).await.unwrap().status(), 504);
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use = "a layer does nothing until it wraps a service"]
pub struct DeadlineLayer {
    cap: Duration,
    headers: Vec<TimeoutHeader>,
}

impl DeadlineLayer {
    /// A layer that gives no request more than `cap`.
    pub fn new(cap: Duration) -> Self {
        mark!(makes_layer::<Deadline>);
        Self { cap, headers: vec![TimeoutHeader::Grpc] }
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
}

impl<S> Layer<S> for DeadlineLayer {
    type Service = ContextService<DeadlineService<S>>;

    fn layer(&self, inner: S) -> Self::Service {
        let Self { cap, headers } = self.clone();
        let layer =
            ContextLayer::from_fn(std::any::type_name::<Deadline>(), move |request, outer| {
                let asked = headers.iter().filter_map(|header| header.read(&request.headers));
                outer.with(Deadline::after(asked.fold(cap, Duration::min)))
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
                return Poll::Ready(Ok(
                    response.map(|body| ContextBody::new(body, Snapshot::current()))
                ));
            }
            // The clock too, or tonic's own timer may fire first, and answer `CANCELLED`.
            let left = this.deadline.remaining();
            if this.timer.is_none() && !left.is_zero() {
                this.timer.set(Some(sleep(left)));
            }
            if !left.is_zero()
                && this.timer.as_pin_mut().is_some_and(|timer| timer.poll(cx).is_pending())
            {
                return Poll::Pending;
            }
        }
        this.future.set(None);
        Poll::Ready(Ok(too_late(this.grpc.take()).map(ContextBody::rejected)))
    }
}

fn too_late(grpc: Option<Grpc>) -> Response<Bytes> {
    let mut response = Response::default();
    match grpc {
        None => *response.status_mut() = StatusCode::GATEWAY_TIMEOUT,
        Some(grpc) => {
            *response.body_mut() = "the deadline has passed".into();
            grpc.fail(&mut response, Code::DeadlineExceeded);
        }
    }
    response
}

impl<F> fmt::Debug for DeadlineFuture<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeadlineFuture").field("deadline", &self.deadline).finish_non_exhaustive()
    }
}
