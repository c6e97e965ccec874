// error: `global` goes only on `main`
use context_runtime::entry_context;

struct User;

#[entry_context(global, init = User)]
fn handler() {}

fn main() {}
