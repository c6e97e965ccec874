//! Server-sent events and a WebSocket, which both go on after the handler has returned.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use axum::response::sse::{Event, Sse};
use context_runtime::{entry_context, in_current_context, with_context};
use context_tower::{Ctx, RequestId};
use futures_util::{Stream, StreamExt, stream};

use super::User;

const TICKS: u32 = 3;
const TICK_INTERVAL: Duration = Duration::from_millis(100);

#[entry_context(init = id, init = user)]
pub async fn events(
    id: Ctx<RequestId>,
    user: Ctx<User>,
) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    Sse::new(stream::iter(1..=TICKS).then(move |tick| async move {
        tokio::time::sleep(TICK_INTERVAL).await;
        tracing::info!(tick, "event sent");
        Ok(Event::default().data(signed(&format!("tick {tick}"))))
    }))
}

#[entry_context(init = id, init = user)]
pub async fn socket(id: Ctx<RequestId>, user: Ctx<User>, upgrade: WebSocketUpgrade) -> Response {
    // axum calls this closure on a task of its own, so it must be bound to this request.
    upgrade.on_upgrade(in_current_context!(|socket| echo(socket)))
}

#[with_context(RequestId, User)]
async fn echo(mut socket: WebSocket) {
    while let Some(Ok(message)) = socket.recv().await {
        let Message::Text(text) = message else { continue };
        tracing::info!("message received");
        if socket.send(Message::text(signed(&text))).await.is_err() {
            break;
        }
    }
}

#[with_context]
fn signed(text: &str, #[context] id: &RequestId, #[context] user: &User) -> String {
    format!("{text} for {} in {id}", user.name)
}
