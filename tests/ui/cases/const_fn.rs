// error: a `const fn` can't use context
use context_runtime::with_context;

#[with_context(u8)]
const fn leaf() {}

fn main() {}
