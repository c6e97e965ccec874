//! Closures written in `main`, or beside a layer, see each request's values over their own.
//!
//! All of these use a socket: under `oneshot` the request is made beside the closures, and so
//! covers them anyway.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use axum::routing::get;
use context_runtime::{Snapshot, context, entry_context, try_get, with_context};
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

async fn expect_each_request_over_config(address: SocketAddr) {
    for path in ["/plain", "/closure", "/async", "/task"] {
        assert_eq!(fetch_as_each(address, path).await, ["test ada", "test bob"], "{path}");
    }
}

#[tokio::test]
#[entry_context(init = Config("test"))]
async fn beside_a_layer() {
    expect_each_request_over_config(serve(routes().layer(user_layer())).await).await;
}

#[tokio::test]
async fn beside_any_one_of_a_requests_layers() {
    #[entry_context(init = Config("test"))]
    fn app() -> Router {
        routes().layer(ContextLayer::restore())
    }

    expect_each_request_over_config(serve(app().layer(user_layer())).await).await;
}

#[test]
fn in_main_wherever_the_layer_is_made() {
    #[tokio::main]
    #[entry_context(init = Config("test"))]
    async fn main() {
        let layer = Snapshot::empty().run(user_layer);
        expect_each_request_over_config(serve(routes().layer(layer)).await).await;
    }

    main();
}

#[tokio::test]
#[entry_context(init = Config("test"))]
async fn a_builder_closure_sees_the_layers_outside_it() {
    let greet = |_: &mut _| Greeting(format!("{} {}", context!(Config).0, current_user()));
    let show = get(async || try_get::<Greeting>().unwrap().0.clone());
    let app = Router::new().route("/", show).layer(ContextLayer::new(greet)).layer(user_layer());
    assert_eq!(fetch_as_each(serve(app).await, "/").await, ["test ada", "test bob"]);
}

#[tokio::test]
async fn a_handler_that_is_handed_to_the_entry_which_serves_it() {
    #[entry_context(init = Config("test"))]
    async fn start(handler: impl Fn() -> String + Clone + Send + Sync + 'static) -> SocketAddr {
        serve(unannotated_app(handler)).await
    }
    fn unannotated_app(handler: impl Fn() -> String + Clone + Send + Sync + 'static) -> Router {
        Router::new().route("/", get(async move || handler())).layer(user_layer())
    }

    assert_eq!(fetch_as_each(start(current_user).await, "/").await, ["ada", "bob"]);
}

#[tokio::test]
async fn but_not_one_that_a_request_wrote() {
    type Callback = Box<dyn Fn() -> String + Send + Sync>;
    static FIRST: std::sync::OnceLock<Callback> = std::sync::OnceLock::new();

    #[with_context(User, check = runtime)]
    async fn subscribe() -> String {
        FIRST.get_or_init(|| Box::new(|| current_user()))()
    }

    let app = Router::new().route("/", get(subscribe)).layer(user_layer());
    assert_eq!(fetch_as_each(serve(app).await, "/").await, ["ada", "ada"]);
}
