//! Two requests run at once. No function is given the id, and every line has the right one.

use std::time::Duration;

use context_runtime::{entry_context, with_context};
use tokio::time::sleep;

struct RequestId(&'static str);

#[tokio::main]
async fn main() {
    tokio::join!(handle(RequestId("req-A")), handle(RequestId("req-B")));
}

#[entry_context(init = request)]
async fn handle(request: RequestId) {
    log("starting");
    let user = fetch_user().await;
    let permissions = get_permissions(user).await;
    log(&format!("permissions retrieved: {}", permissions.join(", ")));
    log("finished");
}

#[with_context(RequestId)]
async fn fetch_user() -> &'static str {
    log("fetching user");
    sleep(Duration::from_millis(100)).await;
    "ada"
}

#[with_context(RequestId)]
async fn get_permissions(user: &str) -> [&'static str; 2] {
    log(&format!("getting permissions for {user}"));
    sleep(Duration::from_millis(150)).await;
    ["read", "write"]
}

#[with_context]
fn log(line: &str, #[context] request: &RequestId) {
    println!("[{}] {line}", request.0);
}
