// error: missing context `User`
use context_runtime::{default_context, entry_context, with_context};

struct Request;
struct User;

default_context!(Request, User);

#[with_context]
fn load() {}

#[entry_context(init = Request)]
fn handler() {
    load();
}

fn main() {}
