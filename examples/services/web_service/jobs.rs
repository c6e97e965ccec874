//! `POST /jobs`: one worker, which runs each job under its sender's context.

use axum::extract::State;
use axum::http::StatusCode;
use context_runtime::{Envelope, with_context};
use tokio::sync::mpsc;

use super::User;

const CAPACITY: usize = 256;

pub type Queue = mpsc::Sender<Envelope<String>>;

pub fn start_worker() -> Queue {
    let (queue, mut jobs): (Queue, _) = mpsc::channel(CAPACITY);
    tokio::spawn(async move {
        while let Some(job) = jobs.recv().await {
            job.open_async(count_words).await;
            tracing::info!(waiting = jobs.len(), "worker free");
        }
    });
    queue
}

pub async fn submit(State(queue): State<Queue>, text: String) -> StatusCode {
    match queue.try_send(Envelope::new(text)) {
        Ok(()) => StatusCode::ACCEPTED,
        Err(_) => StatusCode::SERVICE_UNAVAILABLE,
    }
}

/// The compiler can't see through a channel, so the check is made when the job starts.
#[with_context(check = runtime)]
async fn count_words(text: String, #[context] user: &User) {
    tracing::info!(words = text.split_whitespace().count(), owner = user.id, "job finished");
}
