// error: missing context `Request`
use context_runtime::with_context;

struct Request;

#[with_context(Request)]
trait Repo {
    fn load(&self);
}

fn forgot(repo: std::sync::Arc<dyn Repo + Send + Sync>) {
    repo.load();
}

fn main() {}
