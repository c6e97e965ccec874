// error: Give this impl the trait's `#[with_context]`
use context_runtime::with_context;

struct Request;

#[with_context(Request)]
trait Repo {
    fn load(&self);
}

impl Repo for () {
    fn load(&self) {}
}

fn main() {}
