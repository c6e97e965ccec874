// error: missing context `Request`
use context_runtime::entry_context;

struct Request(u8);

#[entry_context(init = Request(outer.0 + 1))]
fn retry(#[context] outer: &Request) {}

fn forgot() {
    retry();
}

fn main() {}
