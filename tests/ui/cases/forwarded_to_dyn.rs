// error: `auto_impl` can't forward a checked method to `dyn Repo`
use context_runtime::with_context;

struct Request;

#[with_context(Request)]
#[auto_impl::auto_impl(&)]
trait Repo {
    fn load(&self);
}

fn ask(_repo: impl Repo) {}

fn erased(repo: &dyn Repo) {
    ask(repo);
}

fn main() {}
