// error: missing context `Request`
use context_runtime::with_context;

struct Request;

#[with_context(Request)]
async fn load() {}

async fn forgot() {
    load().await;
}

fn main() {}
