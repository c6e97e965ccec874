// error: missing context `Request`
use context_runtime::with_context;

struct Request;

#[with_context(Request)]
fn handler() {}

fn get(_handler: impl Fn()) {}

fn main() {
    get(handler);
}
