// error: missing context `Request`
use context_runtime::with_context;

struct Request;

#[with_context(Request)]
fn load() {}

fn forgot() {
    std::thread::spawn(|| load());
}

fn main() {}
