//! The client's side.

use std::any::type_name;
use std::fmt::{self, Display};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use context_runtime::{Deadline, try_get};
use http::{HeaderMap, HeaderName, Request};
use pin_project_lite::pin_project;
use tower_layer::Layer;
use tower_service::Service;

use super::codec::{BaggageError, Cause};
use super::header::{self, List};
use super::{InTransit, Keys};
use crate::BoxError;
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
/// A call fails with a [`BaggageError`], before anything is sent, if it can't carry a value that
/// `send` names. The layer reads the context in `call`, so put it outside `Buffer`. It writes to
/// every request that passes through it, so use it only for clients that call your own services and
/// follow no redirects.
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
/// For reqwest, turn on the `reqwest` feature and use `PropagateLayer::client`.
#[derive(Clone, Debug, Default)]
#[must_use = "a layer does nothing until it wraps a service"]
pub struct PropagateLayer {
    sent: Keys<Show>,
    more_timeouts: Vec<TimeoutHeader>,
    #[cfg(feature = "reqwest")]
    pub(super) max_redirects: Option<usize>,
}

/// Gives a current value as text, or `None` if it may be absent and is.
type Show = dyn Fn() -> Result<Option<String>, BaggageError> + Send + Sync;

impl PropagateLayer {
    /// A layer that sends the request id, the deadline and what is passing through, and no values of yours.
    ///
    /// ```
    /// let mut headers = http::HeaderMap::new();
    /// context_runtime::sync_scope(7, || context_tower::PropagateLayer::new().inject(&mut headers)).unwrap();
    /// assert!(headers.is_empty());
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Sends `show` of the current `T` as `key`, percent-encoded.
    ///
    /// A call fails if there is no `T`, or if the value would take the header over 8,192 bytes.
    ///
    /// Only the context can fill this key. Any other member of that name is removed, so a caller
    /// can't pass its own value through this service.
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
        let show = move || match try_get::<T>() {
            Some(value) => Ok(Some(show(&value).to_string())),
            None => Err(BaggageError(Cause::NothingToSend(type_name::<T>()))),
        };
        self.sent.add(key, Arc::new(show));
        self
    }

    /// Like [`send`](Self::send), but a call with no `T` goes out without the key.
    ///
    /// # Panics
    ///
    /// As `send` does.
    ///
    /// ```
    /// let layer = context_tower::PropagateLayer::new().send_optional("shard", u8::to_string);
    /// assert!(layer.inject(&mut http::HeaderMap::new()).is_ok());
    /// ```
    #[track_caller]
    pub fn send_optional<T, V, F>(mut self, key: &'static str, show: F) -> Self
    where
        T: Send + Sync + 'static,
        V: Display,
        F: Fn(&T) -> V + Send + Sync + 'static,
    {
        self.sent.add(key, Arc::new(move || Ok(try_get().map(|value| show(&value).to_string()))));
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
    /// sync_scope(Deadline::after(std::time::Duration::ZERO), || layer.inject(&mut headers)).unwrap();
    /// assert_eq!(headers["x-timeout-ms"], "1");
    /// ```
    pub fn deadline_header(mut self, name: HeaderName) -> Self {
        self.more_timeouts.push(TimeoutHeader::Milliseconds(name));
        self
    }

    /// Writes the current context into `headers`, for a message, or for a client that takes no
    /// middleware and follows no redirects.
    ///
    /// # Errors
    ///
    /// If it can't write a value that [`send`](Self::send) names. Don't send the request then.
    ///
    /// ```
    /// let layer = context_tower::PropagateLayer::new().send("shard", u8::to_string);
    /// let mut headers = http::HeaderMap::new();
    /// context_runtime::sync_scope(7_u8, || layer.inject(&mut headers)).unwrap();
    /// assert_eq!(headers["baggage"], "shard=7");
    /// ```
    pub fn inject(&self, headers: &mut HeaderMap) -> Result<(), BaggageError> {
        let in_transit = try_get::<InTransit>();
        let passing = in_transit.as_ref().map_or("", |in_transit| &in_transit.members);
        let (baggage, outcome) = self.baggage(headers, passing);
        baggage.replace_in(headers);
        if let Some(trace) = in_transit.as_ref().and_then(|in_transit| in_transit.trace.as_ref()) {
            trace.write(headers);
        }
        if let Some(deadline) = try_get::<Deadline>().filter(|deadline| !deadline.has_ended()) {
            let left = deadline.remaining();
            TimeoutHeader::Grpc.write(left, headers);
            self.more_timeouts.iter().for_each(|header| header.write(left, headers));
        }
        #[cfg(feature = "request-id")]
        if let Some(id) = try_get::<crate::RequestId>() {
            headers.entry(crate::request_id::REQUEST_ID).or_insert(id.to_header());
        }
        outcome
    }

    /// Our values go first, so that what passes through can't crowd them out. The list is made
    /// even if one of them fails, so that a forged member never stays in its place.
    fn baggage(&self, headers: &HeaderMap, passing: &str) -> (List, Result<(), BaggageError>) {
        let mut list = List::default();
        let outcome = self.sent.0.iter().try_for_each(|(key, show)| match show()? {
            Some(value) if !list.push_value(key, &value) => Err(BaggageError(Cause::TooLarge)),
            _ => Ok(()),
        });
        let own = header::read(headers);
        let passing: Vec<_> =
            header::split(passing).filter(|m| own.iter().all(|own| own.key != m.key)).collect();
        for member in own.iter().chain(&passing).filter(|member| !self.sent.claims(member)) {
            list.push_member(member);
        }
        (list, outcome)
    }
}

impl<S> Layer<S> for PropagateLayer {
    type Service = PropagateService<S>;

    fn layer(&self, inner: S) -> Self::Service {
        PropagateService { layer: Arc::new(self.clone()), inner }
    }
}

/// A client wrapped in a [`PropagateLayer`]. Its error is the client's own, or a [`BaggageError`].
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

impl<S, B> Service<Request<B>> for PropagateService<S>
where
    S: Service<Request<B>, Error: Into<BoxError>>,
{
    type Response = S::Response;
    type Error = BoxError;
    type Future = PropagateFuture<S::Future>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx).map_err(Into::into)
    }

    fn call(&mut self, mut request: Request<B>) -> Self::Future {
        let state = match self.layer.inject(request.headers_mut()) {
            Ok(()) => State::Sent { future: self.inner.call(request) },
            Err(error) => State::Refused { error },
        };
        PropagateFuture { state }
    }
}

pin_project! {
    /// The future of a [`PropagateService`].
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct PropagateFuture<F> {
        #[pin]
        state: State<F>,
    }
}

pin_project! {
    #[project = StateProjection]
    enum State<F> {
        Sent { #[pin] future: F },
        Refused { error: BaggageError },
    }
}

impl<F, T, E> Future for PropagateFuture<F>
where
    F: Future<Output = Result<T, E>>,
    E: Into<BoxError>,
{
    type Output = Result<T, BoxError>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        match self.project().state.project() {
            StateProjection::Sent { future } => future.poll(cx).map_err(Into::into),
            StateProjection::Refused { error } => Poll::Ready(Err(error.clone().into())),
        }
    }
}

impl<F> fmt::Debug for PropagateFuture<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PropagateFuture").finish_non_exhaustive()
    }
}
