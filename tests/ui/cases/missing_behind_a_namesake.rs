// error: missing context `
use context_runtime::entry_context;

struct Request;

mod other {
    pub struct Request;
}

#[entry_context(init = other::Request)]
fn handler(#[context] _request: &Request) {}

fn main() {}
