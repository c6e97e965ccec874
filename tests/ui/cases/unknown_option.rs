// error: unknown option `isolated`
// error: unknown option `checks`
// error: `init` belongs to the other attribute
use context_runtime::{entry_context, with_context};

struct Request;

#[entry_context(init = Request, isolated)]
fn a() {
    let _ = Request;
}

#[with_context(Request, checks = runtime)]
fn b() {}

#[with_context(init = Request)]
fn c() {}

fn main() {}
