// error: this `init` is a `Request`, but it reads like a `Factory`
// error: init: Request = ...
use context_runtime::entry_context;

struct Request;
struct Factory;

impl Factory {
    fn make() -> Request {
        Request
    }
}

#[entry_context(init = Factory::make())]
fn handler() {}

fn main() {}
