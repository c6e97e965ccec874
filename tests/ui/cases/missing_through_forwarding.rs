// error: missing context `Request`
use context_runtime::with_context;

struct Request;

#[with_context(Request)]
#[auto_impl::auto_impl(&)]
trait Repo {
    fn load(&self);
}

fn forgot<R: Repo>(repo: &R) {
    <&R as Repo>::load(&repo);
}

fn main() {}
