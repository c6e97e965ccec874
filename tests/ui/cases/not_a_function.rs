// error: `#[entry_context]` goes on a function or method
// error: `#[with_context]` goes on a function, method, impl block, trait or inline module
use context_runtime::{entry_context, with_context};

#[with_context(u8)]
struct Service;

#[entry_context(init = 1)]
impl Service {}

fn main() {}
