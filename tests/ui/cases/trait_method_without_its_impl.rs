// error: Give this impl the trait's `#[with_context]`
use context_runtime::with_context;

struct Request;

trait Repo {
    #[with_context(Request)]
    fn load(&self);
}

impl Repo for () {
    fn load(&self) {}
}

fn main() {}
