// error: missing context `Request`
use context_runtime::with_context;

struct Request;

#[with_context(Request)]
fn load() {}

#[with_context(Request)]
fn middle() -> fn() {
    || load()
}

fn main() {}
