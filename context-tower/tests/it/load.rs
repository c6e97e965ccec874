//! 10,000 requests over 64 connections.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::error_handling::HandleErrorLayer;
use axum::extract::Path;
use axum::routing::get;
use context_runtime::{entry_context, with_context};
use context_tower::{ContextLayer, Ctx};
use http::StatusCode;
use tokio::task::JoinSet;
use tower::buffer::BufferLayer;

use crate::bodies::user_three_times;
use crate::support::*;

const REQUESTS: usize = 10_000;
const CONNECTIONS: usize = 64;
const STREAMS_PER_HTTP2_CONNECTION: usize = 4;
const LINES_PER_REQUEST: usize = 4;

/// `sender` comes from the path, so each line says whose it should be without the context's help.
#[entry_context(init = user)]
async fn handler(user: Ctx<User>, Path(sender): Path<String>) -> Body {
    let sender = Arc::<str>::from(sender);
    log_step(sender.clone()).await;
    tokio::spawn(log_step(sender.clone())).await.unwrap();
    let blocking = sender.clone();
    tokio::task::spawn_blocking(move || log(&blocking)).await.unwrap();
    // Outlives the response.
    tokio::spawn(log_step(sender));
    Body::from_stream(user_three_times())
}

#[with_context(User)]
async fn log_step(sender: Arc<str>) {
    tokio::task::yield_now().await;
    log(&sender);
}

fn log(sender: &str) {
    tracing::info!(sender, "under load");
}

async fn send_each(mut connection: Connection, numbers: Vec<usize>) -> Connection {
    for number in numbers {
        let user = format!("u{number}");
        let response = connection.send(get_as(&user, &format!("/{user}"))).await.unwrap();
        assert_eq!(response.headers()["x-request-id"], format!("id-{user}"));
        assert_eq!(text(response).await, format!("{user};").repeat(3));
    }
    connection
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn no_request_sees_anothers_value_and_every_context_is_freed() {
    capture_logs();
    let (users, outermost) = (Users::default(), Arc::new(()));
    let counter = Arc::downgrade(&outermost);
    let app = Router::new().route("/{sender}", get(handler)).layer((
        ContextLayer::new(move |_| counter.upgrade()),
        ContextLayer::request_id(),
        HandleErrorLayer::new(async |_| StatusCode::SERVICE_UNAVAILABLE),
        BufferLayer::new(32),
        users.layer(),
    ));
    let address = serve(app.with_state(())).await;

    let mut senders = Vec::new();
    for _ in 0..CONNECTIONS / 2 {
        let [http1, http2] = Connection::both(address).await;
        senders.extend((0..STREAMS_PER_HTTP2_CONNECTION).map(|_| http2.share()));
        senders.push(http1);
    }
    let (mut clients, stride) = (JoinSet::new(), senders.len());
    for (first, sender) in senders.into_iter().enumerate() {
        clients.spawn(send_each(sender, (first..REQUESTS).step_by(stride).collect()));
    }
    let _still_open = clients.join_all().await;

    let all_freed = || users.alive() == 0 && Arc::strong_count(&outermost) == 1;
    eventually("every context is freed", all_freed).await;
    let lines = logs_containing("under load");
    assert_eq!(lines.len(), REQUESTS * LINES_PER_REQUEST);
    for line in lines {
        let sender = line["sender"].as_str().unwrap();
        assert_eq!(line["user"], sender);
        assert_eq!(line["request_id"], format!("id-{sender}"));
    }
}
