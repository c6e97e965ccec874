//! With our layers and our log fields.

use axum::Router;
use axum::routing::get;
use context_runtime::{entry_context, with_context};
use context_tower::{ContextLayer, Ctx, RequestId};
use context_tracing::ContextFields;
use tracing::{Subscriber, info};
use tracing_subscriber::prelude::*;

use super::{Tenant, User};

pub fn subscriber() -> impl Subscriber + Send + Sync {
    let fields = ContextFields::new()
        .field_ref("request_id", RequestId::as_str)
        .field_ref("tenant", |tenant: &Tenant| &tenant.0)
        .field("user", |user: &User| user.0);
    tracing_subscriber::registry().with(fields.json())
}

pub fn request_id() -> ContextLayer {
    ContextLayer::request_id()
}

pub fn tenant() -> ContextLayer {
    ContextLayer::new(|request| Tenant::of(&request.headers))
}

pub fn user() -> ContextLayer {
    ContextLayer::new(|request| User::of(&request.headers))
}

pub fn app() -> Router {
    Router::new().route("/", get(handler)).layer((request_id(), tenant(), user()))
}

#[entry_context(init = tenant, init = user)]
async fn handler(tenant: Ctx<Tenant>, user: Ctx<User>) -> String {
    info!("started");
    let answer = load().await;
    info!(bytes = answer.len(), "finished");
    answer
}

#[with_context]
async fn load(#[context] tenant: &Tenant, #[context] user: &User) -> String {
    tokio::task::yield_now().await;
    info!(rows = 1, "loaded");
    format!("{} {};", tenant.0, user.0)
}
