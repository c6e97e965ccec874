// error: add_with_context_to_the_trait_too_or_use_check_runtime
use context_runtime::with_context;

struct Request;

trait Repo {
    fn load(&self);
}

#[with_context(Request)]
impl Repo for () {
    fn load(&self) {}
}

fn main() {}
