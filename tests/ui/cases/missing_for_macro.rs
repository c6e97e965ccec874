// error: missing context `Request`
use context_runtime::context;

struct Request;

fn forgot() {
    let _ = context!(Request);
}

fn main() {}
