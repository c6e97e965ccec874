//! The server's side.

use std::sync::Arc;

use context_runtime::__private::LayerContext;
use context_runtime::Snapshot;
use http::request::Parts;
use tower_layer::Layer;

use super::header::{self, Found, List};
use super::trace::TraceHeaders;
use super::{InTransit, Install, Keys};
use crate::{ContextLayer, ContextService};

/// A server layer that installs values from the `baggage` header, for the keys that it trusts.
///
/// Other members, `traceparent` and `tracestate` are kept as they came, for a
/// [`PropagateLayer`](crate::PropagateLayer) to pass on. Anyone who can reach the server can write
/// these headers, so use this layer only behind a boundary that outsiders' baggage does not cross.
///
/// It never fails a request. It skips a malformed member, a key that comes with two different
/// values, and the whole header if that is over 8,192 bytes or 180 members.
///
/// ```
/// use axum::{Router, body::Body, routing::get};
/// use context_tower::{AcceptLayer, Ctx};
/// use tower::ServiceExt;
///
/// struct Tenant { name: String }
///
/// # #[tokio::main] async fn main() {
/// let app = Router::new()
///     .route("/", get(async |tenant: Ctx<Tenant>| assert_eq!(tenant.name, "a&b co")))
///     .layer(AcceptLayer::new().trust("tenant", |name| Some(Tenant { name: name.into() })));
///
/// let request = http::Request::get("/").header("baggage", "tenant=a&b%20co,role=admin");
/// let response = app.oneshot(request.body(Body::empty()).unwrap()).await.unwrap();
/// assert_eq!(response.status(), 200);
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use = "a layer does nothing until it wraps a service"]
pub struct AcceptLayer {
    trusted: Keys<Install>,
}

/// The members that outer layers took out of a request's header, for inner ones that trust them too.
#[derive(Clone)]
struct Taken(String);

impl AcceptLayer {
    /// A layer that trusts no key.
    ///
    /// ```
    /// let relay: axum::Router = axum::Router::new().layer(context_tower::AcceptLayer::new());
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Installs what `parse` makes of the decoded value of `key`, unless that is `None`.
    ///
    /// A trusted key ends here: it is taken out of the request's header, and goes further only if a
    /// `PropagateLayer` sends it. In another letter case it is taken out too, but not installed.
    ///
    /// # Panics
    ///
    /// If `key` is already trusted, is not an HTTP token, or contains `%`.
    ///
    /// ```
    /// struct UserId(u64);
    ///
    /// let layer = context_tower::AcceptLayer::new().trust("user", |id| id.parse().ok().map(UserId));
    /// ```
    #[track_caller]
    pub fn trust<T, F>(mut self, key: &'static str, parse: F) -> Self
    where
        T: Send + Sync + 'static,
        F: Fn(&str) -> Option<T> + Send + Sync + 'static,
    {
        mark!(makes_optional_layer::<T>);
        self.trusted.add(key, Arc::new(move |text, context| Some(context.with(parse(text)?))));
        self
    }

    fn accept(&self, request: &mut Parts, outer: &Snapshot) -> Snapshot {
        let sent = header::read(&request.headers);
        let (mut taken, mut others) = (List::default(), List::default());
        for member in &sent {
            if self.trusted.claims(member) { &mut taken } else { &mut others }.push_member(member);
        }
        let earlier =
            request.extensions.remove::<Taken>().map_or_else(String::new, |taken| taken.0);
        let is_replaced =
            |member: &header::Member<'_>| sent.iter().any(|new| new.key == member.key);
        header::split(&earlier)
            .filter(|member| !is_replaced(member))
            .for_each(|member| taken.push_member(&member));

        let trace = TraceHeaders::read(&request.headers);
        let context = outer.with(InTransit { members: others.text().into(), trace });
        let context = self.install(taken.text(), context);
        if !self.trusted.0.is_empty() && request.headers.contains_key(header::BAGGAGE) {
            others.replace_in(&mut request.headers);
        }
        if !taken.text().is_empty() {
            request.extensions.insert(Taken(taken.into_text()));
        }
        context
    }

    fn install(&self, taken: &str, context: Snapshot) -> Snapshot {
        let members = Vec::from_iter(header::split(taken));
        self.trusted.0.iter().fold(context, |context, (key, install)| {
            let cause = match header::find(&members, key) {
                Found::One(value) => return install(&value, &context).unwrap_or(context),
                Found::Rivals => "it has two different values",
                Found::None if header::mentions(taken, key) => {
                    "it is spelled another way, such as in upper case"
                }
                Found::None => return context,
            };
            tracing::warn!(key, "ignored a trusted baggage key: {cause}");
            context
        })
    }
}

#[allow(clippy::derivable_impls, reason = "it has a mark")]
impl Default for AcceptLayer {
    fn default() -> Self {
        mark!(makes_restoring_layer);
        Self { trusted: Keys::default() }
    }
}

impl<S> Layer<S> for AcceptLayer {
    type Service = ContextService<S>;

    fn layer(&self, inner: S) -> Self::Service {
        let this = self.clone();
        ContextLayer::from_fn("baggage", move |request, outer| {
            LayerContext::new(this.accept(request, &outer))
        })
        .layer(inner)
    }
}
