// error: can't tell the type of this `init`
// error: init: Type = ...
use context_runtime::entry_context;

#[entry_context(init = std::sync::Arc::new(1))]
fn handler() {}

fn main() {}
