//! Which routes are beneath which layer.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::handler::Handler;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use context_check_programs::read;
use context_runtime::{entry_context, with_context};
use context_tower::{ContextLayer, Ctx};
use futures_util::{StreamExt, stream};

use crate::serving::{Value, layer, log, page, serve, types};

#[tokio::test]
async fn nested_and_merged_routers_and_fallbacks_are_covered() {
    types!(A, B);
    let admin =
        Router::new().route("/users", get(page::<B>).post(page::<A>)).route_layer(layer::<B>());
    let app = Router::new()
        .nest("/admin", admin)
        .merge(Router::new().route("/", get(page::<A>)))
        .route("/own", get(page::<B>).layer(layer::<B>()))
        .route("/handler", get(page::<B>.layer(layer::<B>())))
        .nest_service("/service", Router::new().route("/", get(page::<A>)))
        .fallback(page::<A>)
        .layer(layer::<A>());
    serve(app, &["/admin/users", "/", "/own", "/handler", "/service", "/other"]).await;
}

#[tokio::test]
#[should_panic = "no answer for /"]
async fn an_entry_does_not_cover_its_handlers_response() {
    types!(A);
    struct Page;
    impl IntoResponse for Page {
        fn into_response(self) -> Response {
            read::<A>().to_string().into_response()
        }
    }
    #[entry_context(init = A)]
    async fn show() -> Page {
        Page
    }
    serve(Router::new().route("/", get(show)), &["/"]).await; // error: A
}

#[tokio::test]
#[should_panic = "no answer for /"]
async fn two_functions_are_middleware_in_the_wrong_order() {
    types!(A);
    #[entry_context(init = A)]
    async fn install(request: Request, next: Next) -> Response {
        next.run(request).await
    }
    let app = Router::new().route("/", get(page::<A>)).layer(from_fn(install));
    serve(app.layer(from_fn(log::<A>)), &["/"]).await; // error: A
}

#[tokio::test]
#[should_panic = "no answer for /late"]
async fn a_route_comes_after_the_layer() {
    types!(A);
    let app = Router::new().route("/", get(page::<A>)).layer(layer::<A>());
    let app = app.route("/late", get(async || read::<A>().to_string())); // error: A
    serve(app, &["/", "/late"]).await;
}

#[tokio::test]
#[should_panic = "no answer for /a"]
async fn a_deleted_layer_is_one_error() {
    types!(A, B);
    async fn spawning() -> String {
        context_runtime::spawn(page::<A>()).await.unwrap()
    }
    let app = Router::new()
        .route("/a", get(page::<A>)) // error: A
        .route("/b", get(spawning))
        .route("/c", get(async |_: Ctx<A>| "1"))
        .layer(layer::<B>());
    serve(app, &["/a"]).await;
}

#[tokio::test]
#[should_panic = "no answer for /other"]
async fn route_layer_leaves_the_fallback_out() {
    types!(A);
    let app = Router::new()
        .route("/", get(async || read::<A>().to_string()))
        .fallback(page::<A>) // error: A
        .route_layer(layer::<A>());
    serve(app, &["/", "/other"]).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn an_extractor_needs_a_layer() {
    types!(A, B);
    let app = Router::new().route("/", get(async |_: Ctx<A>, _: Option<Ctx<B>>| "1")); // error: A
    serve(app, &["/"]).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn a_checked_handler_is_passed_by_name() {
    types!(A);
    #[with_context(A)]
    async fn handler() -> String {
        read::<A>().to_string()
    }
    #[entry_context(init = A)]
    fn app() -> Router {
        Router::new().route("/", get(handler)) // error: A
    }
    serve(app(), &["/"]).await;
}

#[tokio::test]
async fn an_entry_is_middleware() {
    types!(A);
    #[entry_context(init = A)]
    async fn install(request: Request, next: Next) -> Response {
        next.run(request).await
    }
    serve(Router::new().route("/", get(page::<A>)).layer(from_fn(install)), &["/"]).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn middleware_moves_the_request_to_a_task() {
    types!(A);
    async fn shield(request: Request, next: Next) -> Response {
        tokio::spawn(next.run(request)).await.unwrap() // error: A
    }
    let app = Router::new().route("/", get(page::<A>)).layer(from_fn(shield)).layer(layer::<A>());
    serve(app, &["/"]).await;
}

async fn rows<T: Value>() -> Body {
    Body::from_stream(stream::iter(0..2).map(|_| Ok::<_, Infallible>(read::<T>().to_string())))
}

#[tokio::test]
async fn a_layer_covers_a_streamed_body() {
    types!(A, B);
    let pass = from_fn(async |request: Request, next: Next| next.run(request).await);
    let app = Router::new().route("/", get(rows::<A>)).layer(layer::<A>());
    serve(app.layer(pass).layer(layer::<B>()), &["/"]).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn an_entry_does_not_cover_a_streamed_body() {
    types!(A);
    #[entry_context(init = A)]
    async fn handler() -> Body {
        body()
    }
    fn body() -> Body {
        let row = |_| Ok::<_, Infallible>(read::<A>().to_string()); // error: A
        Body::from_stream(stream::iter(0..2).map(row))
    }
    serve(Router::new().route("/", get(handler)), &["/"]).await;
}

#[tokio::test]
#[should_panic = "no answer for /public"]
async fn a_trait_object_comes_from_the_state() {
    types!(A);
    trait Store: Send + Sync {
        fn get(&self) -> String;
    }
    impl Store for A {
        fn get(&self) -> String {
            read::<A>().to_string()
        }
    }
    type Stored = State<Arc<dyn Store>>;
    let app = Router::new()
        .route("/", get(async |store: Stored| store.get()))
        .layer(layer::<A>())
        .route("/public", get(async |store: Stored| store.get())) // error: A
        .with_state(Arc::new(A) as Arc<dyn Store>);
    serve(app, &["/", "/public"]).await;
}

#[tokio::test]
async fn an_async_function_layers_the_router_that_it_is_given() {
    types!(A);
    async fn run(app: Router) {
        let app = app.layer(layer::<A>());
        tokio::task::yield_now().await;
        serve(app, &["/"]).await;
    }
    run(Router::new().route("/", get(page::<A>))).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn a_handler_does_not_remember_the_scope_that_it_was_made_in() {
    types!(A, Config);
    #[entry_context(init = Config)]
    fn app() -> Router {
        let handler = move || async move { (read::<A>() * read::<Config>()).to_string() };
        Router::new().route("/", get(handler)).layer(layer::<A>()) // error: Config
    }
    serve(app(), &["/"]).await;
}

#[tokio::test]
async fn a_router_is_layered_inside_a_struct() {
    types!(A, B);
    struct Api(Router, Vec<String>);
    impl Api {
        fn with(self, layer: ContextLayer) -> Self {
            Self(self.0.layer(layer), self.1)
        }
        fn add(&mut self, layer: ContextLayer) {
            self.0 = std::mem::take(&mut self.0).layer(layer);
        }
    }
    let routes = Router::new().route("/a", get(page::<A>)).route("/b", get(page::<B>));
    let mut api = Api(routes, Vec::new()).with(layer::<A>());
    api.add(layer::<B>());
    serve(api.0, &["/a", "/b"]).await;
}

#[tokio::test]
#[should_panic = "no answer for /public"]
async fn one_router_is_mounted_with_and_without_the_layer() {
    types!(A);
    fn both(routes: Router) -> Router {
        Router::new().nest("/private", routes.clone().layer(layer::<A>())).nest("/public", routes)
    }
    let routes = Router::new().route("/", get(page::<A>)); // error: A
    serve(both(routes), &["/private", "/public"]).await;
}

#[tokio::test]
async fn a_handlers_own_scope_replaces_a_layers_value() {
    types!(A);
    let handler = async || context_runtime::scope(A, page::<A>()).await;
    serve(Router::new().route("/", get(handler)).layer(layer::<A>()), &["/"]).await;
}
