// error: missing context `User`
use context_runtime::with_context;

struct Request;
struct User;

#[with_context(Request, User)]
fn load() {}

#[with_context(Request)]
fn middle() {
    load();
}

fn main() {}
