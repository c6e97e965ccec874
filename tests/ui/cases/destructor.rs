// error: a destructor can't require context
use context_runtime::with_context;

struct Request;
struct Guard;

impl Drop for Guard {
    #[with_context(Request, check = runtime)]
    fn drop(&mut self) {}
}

fn main() {}
