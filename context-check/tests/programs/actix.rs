//! Which of actix-web's routes are beneath which middleware.

use std::future::{Ready, ready};
use std::rc::Rc;

use actix_web::body::MessageBody;
use actix_web::dev::{Service, ServiceRequest, ServiceResponse, Transform};
use actix_web::middleware::{Condition, DefaultHeaders, Logger, Next, NormalizePath, from_fn};
use actix_web::test::{TestRequest, call_service, init_service};
use actix_web::{App, Error, HttpServer, get, guard, rt, web};
use context_check_programs::read;
use context_runtime::{entry_context, scope};
use futures_util::future::LocalBoxFuture;

use crate::serving::{Value, ask, page, types};

type Answer<B> = Result<ServiceResponse<B>, Error>;

#[entry_context(init = T::default())]
async fn with<T: Value>(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Answer<impl MessageBody> {
    next.call(request).await
}

async fn log<T: Value>(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Answer<impl MessageBody> {
    read::<T>();
    next.call(request).await
}

/// Middleware as most crates write it, which keeps the inner service in an `Rc`.
struct Sessions;
struct WithSession<S>(Rc<S>);

impl<S: Service<ServiceRequest> + 'static> Transform<S, ServiceRequest> for Sessions {
    type Response = S::Response;
    type Error = S::Error;
    type InitError = ();
    type Transform = WithSession<S>;
    type Future = Ready<Result<WithSession<S>, ()>>;

    fn new_transform(&self, inner: S) -> Self::Future {
        ready(Ok(WithSession(Rc::new(inner))))
    }
}

impl<S: Service<ServiceRequest> + 'static> Service<ServiceRequest> for WithSession<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = LocalBoxFuture<'static, Result<S::Response, S::Error>>;

    actix_web::dev::always_ready!();

    fn call(&self, request: ServiceRequest) -> Self::Future {
        let inner = self.0.clone();
        Box::pin(async move { inner.call(request).await })
    }
}

macro_rules! serve {
    ($app:expr, $paths:expr) => {
        rt::System::new().block_on(async {
            let server = HttpServer::new($app).workers(1).disable_signals();
            let server = server.bind("127.0.0.1:0").unwrap();
            let address = server.addrs()[0];
            rt::spawn(server.run());
            ask(address, &$paths).await;
        })
    };
}

#[test]
fn every_kind_of_route_is_covered_however_deep_it_is() {
    types!(A, B, C, D);
    #[get("/macro")]
    async fn by_macro() -> String {
        page::<A>().await
    }
    fn configure(config: &mut web::ServiceConfig) {
        config.service(web::resource("/own").wrap(from_fn(with::<C>)).to(page::<C>));
    }
    let app = || {
        let inner = web::scope("/d").wrap(from_fn(with::<B>)).route("", web::get().to(page::<B>));
        let deep =
            web::scope("/a").service(web::scope("/b").service(web::scope("/c").service(inner)));
        App::new()
            .wrap(Sessions)
            .wrap(from_fn(log::<A>))
            .wrap(DefaultHeaders::new())
            .wrap(Sessions)
            .wrap(from_fn(with::<A>))
            .wrap(Condition::new(true, Logger::default()))
            .service(deep)
            .service(by_macro)
            .configure(configure)
            .route("/route", web::get().to(page::<D>).wrap(from_fn(with::<D>)))
            .default_service(web::to(page::<A>))
    };
    serve!(app, ["/a/b/c/d", "/macro", "/own", "/route", "/other"]);
}

#[test]
fn the_apps_own_middleware_does_not_bypass_a_scopes() {
    types!(A);
    let app = || {
        let inner = web::scope("/b").wrap(DefaultHeaders::new()).route("", web::to(page::<A>));
        let outer = web::scope("/a").wrap(from_fn(with::<A>)).service(inner);
        App::new().wrap(Logger::default()).wrap(NormalizePath::trim()).service(outer)
    };
    serve!(app, ["/a/b"]);
}

#[test]
#[should_panic = "no answer for /public"]
fn a_scopes_middleware_leaves_its_neighbour_out() {
    types!(A);
    let app = || {
        let admin = web::scope("/admin").wrap(Sessions).wrap(from_fn(with::<A>));
        let public = web::get().to(page::<A>); // error: A
        App::new().service(admin.route("", web::get().to(page::<A>))).route("/public", public)
    };
    serve!(app, ["/admin", "/public"]);
}

#[test]
#[should_panic = "no answer for /"]
fn the_last_middleware_runs_first() {
    types!(A);
    async fn audit(
        request: ServiceRequest,
        next: Next<impl MessageBody>,
    ) -> Answer<impl MessageBody> {
        read::<A>(); // error: A
        next.call(request).await
    }
    let app =
        || App::new().wrap(from_fn(with::<A>)).wrap(from_fn(audit)).route("/", web::to(page::<A>));
    serve!(app, ["/"]);
}

#[test]
fn a_closure_is_middleware() {
    types!(A);
    let app = || {
        let routes = App::new().route("/", web::get().to(page::<A>));
        routes.wrap_fn(|request, service| scope(A, service.call(request)))
    };
    serve!(app, ["/"]);
}

#[test]
#[should_panic = "no answer for /"]
fn a_guard_runs_outside_its_scopes_middleware() {
    types!(A);
    let app = || {
        let is_allowed = guard::fn_guard(|_| read::<A>() == 1); // error: A
        let guarded = web::scope("").guard(is_allowed).wrap(from_fn(with::<A>));
        App::new().service(guarded.route("/", web::to(page::<A>)))
    };
    serve!(app, ["/"]);
}

#[test]
#[should_panic = "missing context"]
fn a_test_calls_the_app_with_no_server() {
    types!(A, B);
    rt::System::new().block_on(async {
        let app = App::new().wrap(from_fn(with::<A>)).route("/a", web::to(page::<A>));
        let service = init_service(app.route("/b", web::to(page::<B>))).await; // error: B
        for path in ["/a", "/b"] {
            call_service(&service, TestRequest::with_uri(path).to_request()).await;
        }
    });
}
