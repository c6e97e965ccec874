// error: missing context `Request`
use context_runtime::with_context;

struct Request;
struct Db;

#[with_context(Request)]
impl Db {
    fn load(&self) {}
}

fn forgot() {
    Db.load();
}

fn main() {}
