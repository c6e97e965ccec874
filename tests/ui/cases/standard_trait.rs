// error: callers of `Default` can't be checked: add `check = runtime`
use context_runtime::with_context;

struct Db;

#[with_context(u8)]
impl Default for Db {
    fn default() -> Self {
        Db
    }
}

fn main() {}
