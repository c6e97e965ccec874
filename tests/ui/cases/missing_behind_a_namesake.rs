// error: missing context `
use context_runtime::{context, default_context, entry_context, with_context};

struct Request;

mod other {
    pub struct Request;
}

default_context!(Request);

#[entry_context(init = other::Request)]
#[with_context]
fn handler() {
    let _ = context!(Request);
}

fn main() {}
