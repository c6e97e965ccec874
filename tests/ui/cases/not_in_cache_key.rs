// error: is not in the cache key
use context_runtime::with_context;

struct Request;

// Any attribute stands in for the cache, which is known by its name.
use tokio::main as cached;

#[with_context]
#[cached(flavor = "current_thread")]
async fn load(#[context] request: &Request) {}

fn main() {}
