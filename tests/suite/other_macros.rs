//! Other attribute macros, above and below ours.

use std::fmt;
use std::sync::{Arc, Mutex};

use context_runtime::{entry_context, with_context};
use context_tests::{Request, User, id, id_later, peek};
use futures::executor::block_on;
use tracing::instrument;
use tracing_subscriber::layer::{Context, SubscriberExt};

fn current_span() -> &'static str {
    tracing::Span::current().metadata().map_or("none", |span| span.name())
}

/// The fields of the spans that `work` opens.
fn span_fields(work: impl FnOnce()) -> Vec<String> {
    struct Recorder(Arc<Mutex<Vec<String>>>);
    impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for Recorder {
        fn on_new_span(
            &self,
            span: &tracing::span::Attributes<'_>,
            _: &tracing::Id,
            _: Context<'_, S>,
        ) {
            span.record(&mut |field: &tracing::field::Field, value: &dyn fmt::Debug| {
                self.0.lock().unwrap().push(format!("{field}={value:?}"));
            });
        }
    }
    let fields = Arc::default();
    tracing::subscriber::with_default(
        tracing_subscriber::registry().with(Recorder(Arc::clone(&fields))),
        work,
    );
    fields.lock().unwrap().clone()
}

#[test]
fn instrument_works_in_either_order() {
    #[with_context]
    #[instrument(fields(id = request.0))]
    async fn ours_above(
        key: u8,
        #[context] request: &Request,
        #[context] _user: &User,
    ) -> (u64, &'static str) {
        (id_later().await, current_span())
    }
    #[instrument(skip(request))]
    #[with_context]
    async fn ours_below(key: u8, #[context] request: &Request) -> (u64, &'static str) {
        (request.0, current_span())
    }
    #[entry_context(init = Request(1), init = User("ada"))]
    #[instrument]
    fn entry() {
        assert_eq!(block_on(ours_above(2)), (1, "ours_above"));
        assert_eq!(block_on(ours_below(3)), (1, "ours_below"));
    }
    assert_eq!(span_fields(entry), ["key=2", "id=1", "key=3"]);
}

#[test]
fn instrument_works_within_async_trait() {
    #[async_trait::async_trait]
    trait Handler {
        async fn above(&self, request: u64) -> (u64, &'static str);
        async fn below(&self, request: u64) -> (u64, &'static str);
    }
    #[async_trait::async_trait]
    impl Handler for () {
        #[entry_context(init = Request(request))]
        #[instrument(skip_all)]
        async fn above(&self, request: u64) -> (u64, &'static str) {
            (id_later().await, current_span())
        }
        #[instrument(skip_all)]
        #[entry_context(init = Request(request))]
        async fn below(&self, request: u64) -> (u64, &'static str) {
            (id_later().await, current_span())
        }
    }
    span_fields(|| {
        assert_eq!([block_on(().above(1)), block_on(().below(2))], [(1, "above"), (2, "below")])
    });
}

#[test]
fn a_methods_macros_see_its_parameters_after_its_block_has_waited() {
    #[with_context(Request)]
    #[async_trait::async_trait]
    trait Handler {
        async fn handle(&self, first: u8, last: u8) -> u64;
    }
    #[with_context(Request)]
    #[async_trait::async_trait]
    impl Handler for () {
        #[instrument(skip(self, request))]
        async fn handle(&self, first: u8, #[context] request: &Request, last: u8) -> u64 {
            request.0 + u64::from(first + last)
        }
    }
    #[entry_context(init = Request(1))]
    fn entry() {
        assert_eq!(block_on(().handle(2, 3)), 6);
    }
    assert_eq!(span_fields(entry), ["first=2", "last=3"]);
}

async fn seen_by_an_unrelated_task() -> Option<u64> {
    tokio::spawn(async { peek() }).await.unwrap()
}

macro_rules! only_the_functions_own_future_is_in_scope {
    ($($(#[$attribute:meta])* $name:ident;)*) => {$(
        $(#[$attribute])*
        async fn $name() -> Result<(), Box<dyn std::error::Error>> {
            assert_eq!((id_later().await, seen_by_an_unrelated_task().await), ("1".parse()?, None));
            Ok(())
        }
    )*};
}

only_the_functions_own_future_is_in_scope! {
    #[tokio::test] #[entry_context(init = Request(async { 1 }.await))] tokio_test_above;
    #[entry_context(init = Request(1))] #[tokio::test] tokio_test_below;
    #[actix_web::test] #[entry_context(init = Request(1))] actix_test_above;
    #[entry_context(init = Request(1))] #[actix_web::test] actix_test_below;
}

mod tokio_above {
    use super::*;
    only_the_functions_own_future_is_in_scope!(#[tokio::main(flavor = "current_thread")] #[entry_context(init = Request(1))] main;);

    #[test]
    fn main_works() {
        main().unwrap();
    }
}

mod tokio_below {
    use super::*;
    only_the_functions_own_future_is_in_scope!(#[entry_context(init = Request(1))] #[tokio::main(flavor = "current_thread")] main;);

    #[test]
    fn main_works() {
        main().unwrap();
    }
}

#[test]
fn axums_debug_handler_works_below_ours() {
    use axum::extract::Path;

    #[entry_context(init = Request(request))]
    #[axum::debug_handler]
    async fn ours_above(Path(request): Path<u64>) -> String {
        id_later().await.to_string()
    }
    let _: axum::routing::MethodRouter = axum::routing::get(ours_above);
    assert_eq!(block_on(ours_above(Path(1))), "1");
}

#[actix_web::test]
async fn actix_routes_work_in_either_order() {
    use actix_web::{App, get, test, web};

    #[entry_context(init = Request(*path))]
    #[get("/above/{id}")]
    async fn ours_above(path: web::Path<u64>) -> String {
        id_later().await.to_string()
    }
    #[get("/below/{id}")]
    #[entry_context(init = Request(*path))]
    async fn ours_below(path: web::Path<u64>) -> String {
        id_later().await.to_string()
    }
    let app = test::init_service(App::new().service(ours_above).service(ours_below)).await;
    for (uri, expected) in [("/above/1", "1"), ("/below/2", "2")] {
        assert_eq!(
            test::call_and_read_body(&app, test::TestRequest::get().uri(uri).to_request()).await,
            expected
        );
    }
}

#[entry_context(init = Request(request))]
#[rstest::rstest]
#[case(1)]
#[case(2)]
#[tokio::test]
async fn rstest_below(#[case] request: u64, #[context] read: &Request) {
    assert_eq!((id_later().await, read.0), (request, request));
}

#[entry_context(init = Request(request))]
#[rstest::rstest]
fn rstest_values(#[values(1, 2)] request: u64) {
    assert_eq!(id(), request);
}

#[entry_context(init = Request(request))]
#[test_case::test_case(1 => 1)]
#[test_case::test_case(2 => 2)]
fn test_case_below(request: u64) -> u64 {
    id()
}

#[entry_context(init = Request(request))]
#[test_case::test_matrix([1, 2])]
#[tokio::test]
async fn test_matrix_below(request: u64, #[context] read: &Request) {
    assert_eq!((id_later().await, read.0), (request, request));
}

#[test_case::test_case(1)]
#[entry_context(init = Request(1))]
fn test_case_above_gives_the_body_values_but_no_proof(request: u64) {
    assert_eq!(peek(), Some(request));
}

/// What async-std's test macro calls.
mod async_std {
    pub mod task {
        pub use futures::executor::block_on;
    }
}

#[entry_context(init = Request(3))]
#[async_attributes::test]
async fn a_test_macro_may_write_the_signature_anew() {
    assert_eq!(id_later().await, 3);
}

#[test]
fn an_attribute_that_we_do_not_know_changes_nothing() {
    #[with_context(Request, check = runtime)]
    #[rust_analyzer::skip]
    async fn leaf() -> u64 {
        id_later().await
    }
    assert_eq!(block_on(context_runtime::scope(Request(1), leaf())), 1);
}
