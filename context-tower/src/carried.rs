//! The context in a message's extensions, and which request a context belongs to.
//!
//! The first layer that a request meets puts a `RequestMark` into its context. That tells a context
//! which grew from this request's apart from one that a shared worker happens to run under.

use context_runtime::__private::{self, RequestMark};
use context_runtime::{Ref, Snapshot};
use http::{Extensions, Response};

#[derive(Clone)]
struct Carried(Snapshot);

/// The context that the layers left in a request's or a response's extensions.
///
/// A response has the context of the innermost layer that its request reached, so outer middleware
/// can see what inner layers added.
///
/// ```
/// use axum::{Router, body::Body, routing::get};
/// use context_tower::{ContextLayer, carried_context};
/// use tower::ServiceExt;
///
/// struct User(&'static str);
///
/// # #[tokio::main] async fn main() {
/// let app = Router::new().route("/", get(())).layer(ContextLayer::new(|_| User("ada")));
/// let response = app.oneshot(http::Request::new(Body::empty())).await.unwrap();
///
/// let context = carried_context(response.extensions()).unwrap();
/// assert_eq!(context.get::<User>().unwrap().0, "ada");
/// # }
/// ```
#[must_use]
pub fn carried_context(extensions: &Extensions) -> Option<Snapshot> {
    extensions.get::<Carried>().map(|carried| carried.0.clone())
}

/// The context for an access log: the innermost layer's that the request reached, with the values
/// that were given to [`expose`]. If no layer is beneath the caller, it starts from the current one.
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
    let current = __private::current_values();
    let is_this_requests = |carried: &Snapshot| {
        mark_of(&current).is_none_or(|current| Some(current) == mark_of(carried))
    };
    let carried = carried_context(response.extensions()).filter(is_this_requests);
    __private::with_exposed(match carried {
        Some(carried) => carried.or(&current),
        None => current,
    })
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
    __private::expose(&value);
}

/// The context that a request has so far. It is never another request's.
pub(crate) fn context_so_far(request: &Extensions) -> Snapshot {
    let current = __private::current_values();
    let carried = request.get::<Carried>().map(|carried| &carried.0);
    // The current one also has what middleware added with `scope` since the last layer.
    if mark_of(&current) == carried.and_then(mark_of) {
        return current;
    }
    carried.cloned().unwrap_or_default()
}

/// The context for a layer to add to.
pub(crate) fn enter_layer(request: &Extensions) -> Snapshot {
    let context = context_so_far(request);
    if has_met_a_layer(request) { context } else { for_new_request(&context) }
}

pub(crate) fn has_met_a_layer(request: &Extensions) -> bool {
    request.get::<Carried>().is_some()
}

pub(crate) fn for_new_request(context: &Snapshot) -> Snapshot {
    context.with(RequestMark::fresh())
}

pub(crate) fn attach_to_request(request: &mut Extensions, context: &Snapshot) {
    request.insert(Carried(context.clone()));
}

/// Keeps an inner layer's context, unless it is another request's, as in a cached response.
pub(crate) fn attach_to_response(response: &mut Extensions, context: &Snapshot) {
    let inner = response.get::<Carried>();
    if inner.is_none_or(|inner| mark_of(&inner.0) != mark_of(context)) {
        response.insert(Carried(context.clone()));
    }
}

/// The outermost layer's last word, since exposed values end with its future.
pub(crate) fn attach_exposed(response: &mut Extensions) {
    if let Some(Carried(context)) = response.get_mut() {
        *context = __private::with_exposed(std::mem::take(context));
    }
}

fn mark_of(context: &Snapshot) -> Option<u64> {
    context.get::<RequestMark>().map(|mark| mark.id())
}
