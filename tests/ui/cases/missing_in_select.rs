// error: missing context `Request`
use context_runtime::with_context;

struct Request;

#[with_context(Request)]
fn load() {}

async fn forgot() {
    tokio::select! {
        () = async {} => load(),
    }
}

fn main() {}
