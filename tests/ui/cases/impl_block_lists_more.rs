// error: AddToTheTraitsContextList<User>
use context_runtime::with_context;

struct Request;
struct User;
struct Db;

#[with_context(Request)]
trait Repo {
    fn load(&self);
}

#[with_context(Request, User)]
impl Repo for Db {
    fn load(&self) {}
}

fn main() {}
