//! A queue of events. Each is written later, under the context of the request that caused it.

use std::sync::Arc;

use async_trait::async_trait;
use context_runtime::{Envelope, Owned, with_context};
use context_tower::RequestId;
use tokio::sync::mpsc;

use crate::Result;
use crate::auth::User;
use crate::transaction::Tx;

const CAPACITY: usize = 10_000;

#[async_trait]
pub trait Log: Send + Sync {
    async fn write(&self, line: String);
}

#[derive(Debug)]
pub struct Print;

#[async_trait]
impl Log for Print {
    async fn write(&self, line: String) {
        println!("{line}");
    }
}

#[derive(Clone, Debug)]
pub struct Queue(mpsc::Sender<Envelope<&'static str>>);

impl Queue {
    pub fn start(log: Arc<dyn Log>) -> Self {
        let (queue, mut events) = mpsc::channel::<Envelope<_>>(CAPACITY);
        tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                event.open_async(async |event| log.write(line(event)).await).await;
            }
        });
        Self(queue)
    }

    /// The event keeps the request's whole context, but not its transaction, which stays behind.
    pub(crate) fn record(&self, event: &'static str) {
        if self.0.try_send(Envelope::new(event)).is_err() {
            eprintln!("the audit queue is full");
        }
    }

    #[with_context]
    pub(crate) fn record_after_commit(
        &self,
        event: &'static str,
        #[context] tx: &Owned<Tx>,
    ) -> Result<()> {
        let queue = self.clone();
        Ok(tx.after_commit(async move { queue.record(event) })?)
    }
}

#[with_context]
fn line(event: &str, #[context] user: &User, #[context] request: &RequestId) -> String {
    format!("{} {event} in {request}", user.name)
}
