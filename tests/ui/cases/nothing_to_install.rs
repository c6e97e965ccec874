// error: nothing to install
// error: `global` needs a value
use context_runtime::entry_context;

#[entry_context]
fn a() {}

#[entry_context(isolate, global)]
fn b() {}

fn main() {}
