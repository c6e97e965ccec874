//! What middleware sees of a request's values once it has the response.

use std::sync::{Mutex, MutexGuard, PoisonError};

use context_runtime::__private::LayerContext;
use context_runtime::{Ref, Snapshot, try_get};
use http::{Extensions, Response};

use crate::request::RequestState;

/// A request's last context, in its response's extensions, for middleware outside every layer.
struct Reached(Mutex<LayerContext>);

impl Reached {
    fn context(&self) -> MutexGuard<'_, LayerContext> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A response is cloned to be cached or shared, and there is no telling which copy will answer
/// another user. So neither keeps the context.
impl Clone for Reached {
    fn clone(&self) -> Self {
        let _released = std::mem::take(&mut *self.context());
        Self(Mutex::default())
    }
}

#[inline]
pub(crate) fn attach(response: &mut Extensions, context: LayerContext) {
    response.insert(Reached(Mutex::new(context)));
}

/// The context for an access log: the innermost layer's that the request reached, with the values
/// that were given to [`expose`]. If no layer is beneath the caller, it starts from the current one.
///
/// It never has another request's values. Outside every layer it reads them from the response, which
/// gives them up when a cache clones it. So keep a cache inside at least one layer.
///
/// ```
/// use axum::{Router, body::Body, routing::get};
/// use context_runtime::{context, entry_context};
/// use context_tower::{ContextLayer, expose, response_context};
/// use tower::ServiceExt;
///
/// struct Order(u64);
///
/// #[entry_context(init = Order(7))]
/// async fn handler() {
///     expose(context!(Order));
/// }
///
/// # #[tokio::main] async fn main() {
/// let app = Router::new().route("/", get(handler)).layer(ContextLayer::request_id());
/// let response = app.oneshot(http::Request::new(Body::empty())).await.unwrap();
/// assert_eq!(response_context(&response).get::<Order>().unwrap().0, 7);
/// # }
/// ```
pub fn response_context<B>(response: &Response<B>) -> Snapshot {
    mark!(takes_snapshot);
    let reached = match try_get::<RequestState>() {
        Some(request) => Some(request.context_reached()),
        None => response.extensions().get::<Reached>().map(|reached| reached.context().clone()),
    };
    let current = Snapshot::current();
    match reached {
        Some(reached) => reached.snapshot().or(&current),
        None => current,
    }
}

/// Shows `value` to outer middleware, in [`response_context`], however the handler goes on to end.
///
/// An entry's values end with it, and one request may run many entries, so the one that matters to
/// the access log says so. Of two values of one type, the later is kept. It does nothing unless a
/// [`ContextLayer`](crate::ContextLayer) is around the request, and that has yet to answer it.
///
/// ```
/// # use context_runtime::{context, entry_context};
/// struct User(u64);
///
/// #[entry_context(init = User(id))]
/// async fn handler(id: u64) {
///     context_tower::expose(context!(User));
/// }
/// ```
pub fn expose<T: Send + Sync + 'static>(value: Ref<T>) {
    if let Some(request) = try_get::<RequestState>() {
        request.expose(value);
    }
}
