//! The client's side.

use std::fmt::Display;
use std::sync::Arc;
use std::task::{Context, Poll};

use context_runtime::{Deadline, try_get};
use http::{HeaderMap, HeaderName, Request};
use tower_layer::Layer;
use tower_service::Service;

use super::header::{self, List};
use super::{InTransit, Keys, Read};
use crate::timeouts::TimeoutHeader;

/// A client layer that writes the current context into each request's headers.
///
/// | Header | Gets |
/// |---|---|
/// | `baggage` | The values named with [`send`](Self::send), then the request's own members, then those that an [`AcceptLayer`](crate::AcceptLayer) kept |
/// | `x-request-id` | The current `RequestId`, unless the request has the header |
/// | `grpc-timeout` | The time that is left until the current [`Deadline`], unless the request has less |
/// | `traceparent`, `tracestate` | What an `AcceptLayer` kept, unless the request has a `traceparent` |
///
/// It reads the context in `call`, so put it outside `Buffer`. It writes to every request, so keep
/// it off clients that call other people's servers. A client that follows redirects by itself, as
/// reqwest does, repeats the headers to wherever it is sent: have it follow only those to the same
/// origin.
///
/// ```
/// use context_runtime::scope;
/// use context_tower::PropagateLayer;
/// use http::Request;
/// use tower::{BoxError, ServiceBuilder, ServiceExt};
///
/// struct Tenant(&'static str);
///
/// # #[tokio::main] async fn main() {
/// let client = ServiceBuilder::new()
///     .layer(PropagateLayer::new().send("tenant", |tenant: &Tenant| tenant.0))
///     .service_fn(async |request| Ok::<Request<()>, BoxError>(request));
///
/// let sent = scope(Tenant("a,b"), client.oneshot(Request::new(()))).await.unwrap();
/// assert_eq!(sent.headers()["baggage"], "tenant=a%2Cb");
/// # }
/// ```
///
/// With the `reqwest` feature it is also a middleware:
///
/// ```
/// let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
///     .with(context_tower::PropagateLayer::new())
///     .build();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a layer does nothing until it wraps a service"]
pub struct PropagateLayer {
    sent: Keys<Read>,
    more_timeouts: Vec<TimeoutHeader>,
}

impl PropagateLayer {
    /// A layer that sends the request id, the deadline and what is passing through, and no values of yours.
    ///
    /// ```
    /// let mut headers = http::HeaderMap::new();
    /// context_runtime::sync_scope(7, || context_tower::PropagateLayer::new().inject(&mut headers));
    /// assert!(headers.is_empty());
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Sends `show` of the current `T` as `key`, percent-encoded.
    ///
    /// Only the context can fill this key. Any other member of that name is removed, even when
    /// there is no `T`, so a caller can't pass its own value through this service.
    ///
    /// A value that would take the header over 8,192 bytes is left out, with a warning.
    ///
    /// # Panics
    ///
    /// If `key` is already sent, is not an HTTP token, or contains `%`.
    ///
    /// ```
    /// struct User { id: u64 }
    ///
    /// let layer = context_tower::PropagateLayer::new().send("user", |user: &User| user.id);
    /// ```
    #[track_caller]
    pub fn send<T, V, F>(mut self, key: &'static str, show: F) -> Self
    where
        T: Send + Sync + 'static,
        V: Display,
        F: Fn(&T) -> V + Send + Sync + 'static,
    {
        self.sent.add(key, Arc::new(move || try_get::<T>().map(|value| show(&value).to_string())));
        self
    }

    /// Also sends the time that is left in the header `name`, in whole milliseconds, and at least one.
    ///
    /// ```
    /// use context_runtime::{Deadline, sync_scope};
    ///
    /// let layer = context_tower::PropagateLayer::new()
    ///     .deadline_header(http::HeaderName::from_static("x-timeout-ms"));
    /// let mut headers = http::HeaderMap::new();
    /// sync_scope(Deadline::after(std::time::Duration::ZERO), || layer.inject(&mut headers));
    /// assert_eq!(headers["x-timeout-ms"], "1");
    /// ```
    pub fn deadline_header(mut self, name: HeaderName) -> Self {
        self.more_timeouts.push(TimeoutHeader::Milliseconds(name));
        self
    }

    /// Writes the current context into `headers`, for a client that takes no middleware.
    ///
    /// ```
    /// let layer = context_tower::PropagateLayer::new().send("shard", u8::to_string);
    /// let mut headers = http::HeaderMap::new();
    /// context_runtime::sync_scope(7_u8, || layer.inject(&mut headers));
    /// assert_eq!(headers["baggage"], "shard=7");
    /// ```
    pub fn inject(&self, headers: &mut HeaderMap) {
        let in_transit = try_get::<InTransit>();
        let passing = in_transit.as_ref().map_or("", |in_transit| &in_transit.members);
        self.baggage(headers, passing).replace_in(headers);
        if let Some(trace) = in_transit.as_ref().and_then(|in_transit| in_transit.trace.as_ref()) {
            trace.write(headers);
        }
        if let Some(left) = try_get::<Deadline>().map(|deadline| deadline.remaining()) {
            TimeoutHeader::Grpc.write(left, headers);
            self.more_timeouts.iter().for_each(|header| header.write(left, headers));
        }
        #[cfg(feature = "request-id")]
        if let Some((name, id)) = try_get::<crate::RequestId>().map(|id| id.to_header()) {
            headers.entry(name).or_insert(id);
        }
    }

    /// Our values go first, so that what passes through can't crowd them out.
    fn baggage(&self, headers: &HeaderMap, passing: &str) -> List {
        let mut list = List::default();
        for (key, read) in &self.sent.0 {
            if read().is_some_and(|value| !list.push_value(key, &value)) {
                tracing::warn!(key, "a context value is too large for the baggage header");
            }
        }
        let own = header::read(headers);
        let passing: Vec<_> =
            header::split(passing).filter(|m| own.iter().all(|own| own.key != m.key)).collect();
        for member in own.iter().chain(&passing).filter(|member| !self.sent.claims(member)) {
            list.push_member(member);
        }
        list
    }
}

impl<S> Layer<S> for PropagateLayer {
    type Service = PropagateService<S>;

    fn layer(&self, inner: S) -> Self::Service {
        PropagateService { layer: Arc::new(self.clone()), inner }
    }
}

#[cfg(feature = "reqwest")]
#[async_trait::async_trait]
impl reqwest_middleware::Middleware for PropagateLayer {
    async fn handle(
        &self,
        mut request: reqwest::Request,
        extensions: &mut http::Extensions,
        next: reqwest_middleware::Next<'_>,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        self.inject(request.headers_mut());
        next.run(request, extensions).await
    }
}

/// A client wrapped in a [`PropagateLayer`].
///
/// ```
/// use context_tower::{PropagateLayer, PropagateService};
/// use tower::Layer;
///
/// let in_process: PropagateService<axum::Router> = PropagateLayer::new().layer(axum::Router::new());
/// ```
#[derive(Clone, Debug)]
pub struct PropagateService<S> {
    layer: Arc<PropagateLayer>,
    inner: S,
}

impl<S: Service<Request<B>>, B> Service<Request<B>> for PropagateService<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = S::Future;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: Request<B>) -> S::Future {
        self.layer.inject(request.headers_mut());
        self.inner.call(request)
    }
}
