// error: ListTheSameTypesAsTheTrait
use context_runtime::with_context;

struct Request;
struct User;
struct Db;

trait Repo {
    #[with_context(Request, User)]
    fn load(&self);
}

impl Repo for Db {
    #[with_context(Request)]
    fn load(&self) {}
}

fn main() {}
