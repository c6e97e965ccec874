//! Handlers, middleware and builders that are closures in annotated code see each request.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use axum::routing::get;
use context_runtime::{context, entry_context, try_get, with_context};
use context_tower::ContextLayer;

use crate::support::*;

struct Config(&'static str);
struct Greeting(String);

async fn fetch_as_each(address: SocketAddr, path: &str) -> [String; 2] {
    let [mut http1, mut http2] = Connection::both(address).await;
    [http1.fetch(get_as("ada", path)).await, http2.fetch(get_as("bob", path)).await]
}

#[with_context(Config)]
fn routes() -> Router {
    let callback = Arc::new(|| format!("{} {}", context!(Config).0, current_user()));
    let from_task = move || {
        let callback = callback.clone();
        async { tokio::spawn(async move { callback() }).await.unwrap() }
    };
    Router::new()
        .route("/plain", get(plain))
        .route("/closure", get(|| async { format!("{} {}", context!(Config).0, current_user()) }))
        .route("/async", get(async || format!("{} {}", context!(Config).0, current_user())))
        .route("/task", get(from_task))
        .layer(from_fn(|request: Request, next: Next| async move { next.run(request).await }))
}

async fn plain() -> String {
    format!("{} {}", try_get::<Config>().unwrap().0, current_user())
}

#[tokio::test]
#[entry_context(init = Config("test"))]
async fn handlers_and_middleware_see_the_request_that_runs_them() {
    let address = serve(routes().layer(user_layer()).layer(ContextLayer::inherit())).await;
    for path in ["/plain", "/closure", "/async", "/task"] {
        assert_eq!(fetch_as_each(address, path).await, ["test ada", "test bob"], "{path}");
    }
}

#[tokio::test]
#[entry_context(init = Config("test"))]
async fn a_builder_closure_sees_the_layers_outside_it() {
    let greet = |_: &mut _| Greeting(format!("{} {}", context!(Config).0, current_user()));
    let show = get(async || try_get::<Greeting>().unwrap().0.clone());
    let layers = (ContextLayer::inherit(), user_layer(), ContextLayer::new(greet));
    let app = Router::new().route("/", show).layer(layers);
    assert_eq!(fetch_as_each(serve(app).await, "/").await, ["test ada", "test bob"]);
}

#[tokio::test]
async fn a_callback_that_the_first_request_stored_sees_each_caller() {
    type Callback = Box<dyn Fn() -> String + Send + Sync>;
    static FIRST: std::sync::OnceLock<Callback> = std::sync::OnceLock::new();

    #[with_context(User, check = runtime)]
    async fn subscribe() -> String {
        FIRST.get_or_init(|| Box::new(current_user))()
    }

    let app = Router::new().route("/", get(subscribe)).layer(user_layer());
    assert_eq!(fetch_as_each(serve(app).await, "/").await, ["ada", "bob"]);
}
