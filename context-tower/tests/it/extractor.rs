//! `Ctx`.

use axum::Router;
use axum::routing::get;
use context_runtime::{context, entry_context, set_default, with_context};
use context_tower::{ContextLayer, Ctx, RequestId};
use tower::ServiceExt;

use crate::support::*;

#[entry_context(init = id, init = user)]
async fn handler(id: Ctx<RequestId>, Ctx(user): Ctx<User>) -> String {
    tokio::spawn(describe()).await.unwrap()
}

#[with_context(RequestId)]
async fn describe(#[context] user: &User) -> String {
    format!("{} {}", context!(RequestId), user.name)
}

#[tokio::test]
async fn an_entry_function_takes_it_as_init() {
    let app = Router::new().route("/", get(handler));
    let app = app.layer((ContextLayer::request_id(), user_layer()));
    assert_eq!(text(app.oneshot(get_as("ada", "/")).await.unwrap()).await, "id-ada ada");
}

#[tokio::test]
async fn a_missing_layer_is_a_500_whose_cause_is_logged_and_not_sent() {
    capture_logs();
    let app = Router::new().route("/", get(handler)).layer(ContextLayer::request_id());
    let response = app.oneshot(get_as("unlayered", "/")).await.unwrap();
    assert_eq!(response.status(), 500);
    assert_eq!(text(response).await, "");

    let [line] = &logs_containing("id-unlayered")[..] else { panic!("expected one line") };
    assert_eq!(line["level"], "ERROR");
    assert!(line["message"].as_str().unwrap().starts_with("missing context `it::support::User`"));
}

#[tokio::test]
async fn the_optional_form_says_whether_there_is_one() {
    let app = Router::new()
        .route("/", get(async |user: Option<Ctx<User>>| user.is_some().to_string()))
        .layer(user_layer());
    assert_eq!(text(app.clone().oneshot(get_as("ada", "/")).await.unwrap()).await, "true");
    assert_eq!(text(app.oneshot(get_with("/", &[])).await.unwrap()).await, "false");
}

#[tokio::test]
async fn it_finds_a_process_wide_default() {
    struct Region {
        name: &'static str,
    }
    assert!(set_default(Region { name: "eu" }).is_ok());
    let app = Router::new().route("/", get(async |region: Ctx<Region>| region.name));
    assert_eq!(text(app.oneshot(get_with("/", &[])).await.unwrap()).await, "eu");
}
