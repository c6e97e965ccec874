//! An axum server whose log lines all carry the request's id and user.
//!
//! ```text
//! cargo run --example web_service
//! curl -i -H 'Authorization: Bearer demo' 127.0.0.1:3000/user
//! ```

mod jobs;
mod live;
mod middleware;
mod profile;

use std::error::Error;
use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn;
use axum::routing::{get, post};
use context_tower::{ContextLayer, RequestId};
use context_tracing::ContextFields;
use tokio::net::TcpListener;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::prelude::*;

use self::middleware::User;

#[tokio::main]
pub(crate) async fn main() -> Result<(), Box<dyn Error>> {
    let fields = ContextFields::new()
        .field("request_id", RequestId::to_string)
        .field("user", |user: &User| user.name.clone());
    tracing_subscriber::registry().with(LevelFilter::INFO).with(fields.json()).init();

    let profiles = profile::Profiles::new(Arc::new(profile::MemoryRepo::with_demo_data()));
    // The last layer is the outermost.
    let app = Router::new()
        .route("/user", get(profile::show).with_state(profiles))
        .route("/events", get(live::events))
        .route("/ws", get(live::socket))
        .route("/jobs", post(jobs::submit).with_state(jobs::start_worker()))
        .route_layer(ContextLayer::try_new(middleware::authenticate))
        .layer(from_fn(middleware::access_log))
        .layer(ContextLayer::request_id());

    let listener = TcpListener::bind(("127.0.0.1", port()?)).await?;
    tracing::info!(address = %listener.local_addr()?, "listening");
    Ok(axum::serve(listener, app).await?)
}

fn port() -> Result<u16, String> {
    let Some(port) = std::env::var_os("PORT") else { return Ok(3000) };
    let port = port.to_string_lossy();
    port.parse().map_err(|_| format!("PORT must be a number from 0 to 65535, not `{port}`"))
}
