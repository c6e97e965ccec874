//! Work that outlives its request: a task keeps the context, and an isolated one lets go of it.

use std::time::Duration;

use context_runtime::{entry_context, with_context};
use tokio::task::JoinHandle;
use tokio::time::sleep;

struct RequestId(&'static str);

#[tokio::main]
async fn main() -> Result<(), tokio::task::JoinError> {
    // A server would drop the handles. This program must wait, or it would exit first.
    for task in handle().await {
        task.await?;
    }
    Ok(())
}

#[entry_context(init = RequestId("req-A"))]
async fn handle() -> [JoinHandle<()>; 2] {
    let tasks = [tokio::spawn(send_receipt()), tokio::spawn(refresh_cache())];
    log("responded");
    tasks
}

#[with_context(RequestId)]
async fn send_receipt() {
    sleep(Duration::from_millis(50)).await;
    log("receipt sent");
}

#[entry_context(isolate)]
async fn refresh_cache() {
    sleep(Duration::from_millis(50)).await;
    log("cache refreshed");
}

#[with_context]
fn log(line: &str, #[context] request: Option<&RequestId>) {
    println!("[{}] {line}", request.map_or("N/A", |request| request.0));
}
