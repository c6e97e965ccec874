//! Layers from a user's own extractors and errors.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use axum::Router;
use axum::extract::{FromRequestParts, OptionalFromRequestParts, Path};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use context_tower::{ContextLayer, Ctx};
use http::StatusCode;
use http::request::Parts;
use tower::ServiceExt;

use crate::support::*;

struct Member(String);

type Lookups = Arc<AtomicUsize>;

/// Not `Send`, which an error need not be.
struct Stranger(std::marker::PhantomData<*const ()>);

impl IntoResponse for Stranger {
    fn into_response(self) -> Response {
        (StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")], "sign in").into_response()
    }
}

impl OptionalFromRequestParts<Lookups> for Member {
    type Rejection = Stranger;

    async fn from_request_parts(
        request: &mut Parts,
        lookups: &Lookups,
    ) -> Result<Option<Self>, Stranger> {
        lookups.fetch_add(1, Relaxed);
        tokio::task::yield_now().await;
        Ok(request.headers.get("user").map(|name| Self(name.to_str().unwrap().into())))
    }
}

impl FromRequestParts<Lookups> for Member {
    type Rejection = Stranger;

    async fn from_request_parts(request: &mut Parts, lookups: &Lookups) -> Result<Self, Stranger> {
        Option::<Self>::from_request_parts(request, lookups).await?.ok_or(Stranger(<_>::default()))
    }
}

#[tokio::test]
async fn an_extractor_runs_once_with_its_state_or_answers() {
    let lookups = Lookups::default();
    let twice = async |one: Ctx<Member>, other: Ctx<Member>| format!("{} {}", one.0.0, other.0.0);
    let app = Router::new()
        .route("/", get(twice))
        .layer(ContextLayer::extract::<Member, _>(lookups.clone()));
    let mut connection = Connection::http1(serve(app).await).await;
    assert_eq!(connection.fetch(get_as("ada", "/")).await, "ada ada");
    assert_eq!(lookups.load(Relaxed), 1);

    let refused = connection.send(get_with("/", &[])).await.unwrap();
    assert!(refused.status() == 401 && refused.headers()["www-authenticate"] == "Bearer");
    assert_eq!(text(refused).await, "sign in");
}

#[tokio::test]
async fn an_optional_extractor_lets_guests_through() {
    let name =
        async |member: Option<Ctx<Member>>| member.map_or("guest".into(), |it| it.0.0.clone());
    let app = Router::new().route("/", get(name));
    let app = app.layer(ContextLayer::extract_optional::<Member, _>(Lookups::default()));
    let mut connection = Connection::http1(serve(app).await).await;
    assert_eq!(connection.fetch(get_as("ada", "/")).await, "ada");
    assert_eq!(connection.fetch(get_with("/", &[])).await, "guest");
}

#[tokio::test]
async fn a_path_extractor_sees_the_route() {
    let app = Router::new().route("/{id}", get(async |id: Ctx<Path<u8>>| id.0.0.to_string()));
    let app = app.layer(ContextLayer::extract::<Path<u8>, _>(()));
    let mut connection = Connection::http1(serve(app).await).await;
    assert_eq!(connection.fetch(get_with("/7", &[])).await, "7");
    assert_eq!(connection.send(get_with("/x", &[])).await.unwrap().status(), 400);
}

#[tokio::test]
async fn a_builder_rejects_with_any_response_up_to_the_limit() {
    let answer = async |layer| {
        let response = Router::new().route("/", get(())).layer(layer).oneshot(get_with("/", &[]));
        let response = response.await.unwrap();
        (response.status().as_u16(), text(response).await.len())
    };
    let of_size = |bytes: usize| {
        ContextLayer::try_new(async move |_| {
            Err::<(), _>((StatusCode::GONE, "x".repeat(bytes)).into_response())
        })
    };
    assert_eq!(answer(of_size(2 << 20)).await, (410, 2 << 20));
    assert_eq!(answer(of_size((2 << 20) + 1)).await, (500, 0));
    let optional =
        ContextLayer::try_optional(async |_| Err::<Option<()>, _>(Stranger(<_>::default())));
    assert_eq!(answer(optional).await, (401, 7));
}

#[tokio::test]
async fn ctx_agrees_with_try_get_when_middleware_rebuilds_the_request() {
    let app = Router::new().route("/", get(async |user: Ctx<User>| user.name.clone()));
    let rebuild = tower::util::MapRequestLayer::new(|_| get_with("/", &[]));
    let address = serve(app.layer(rebuild).layer(user_layer())).await;
    assert_eq!(Connection::http1(address).await.fetch(get_as("ada", "/")).await, "ada");
}
