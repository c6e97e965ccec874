// error: missing context `Request`
use context_runtime::{entry_context, with_context};

struct Request;

#[with_context(Request)]
fn load() {}

struct User;

#[entry_context(init = User)]
fn handler() {
    load();
}

fn main() {}
