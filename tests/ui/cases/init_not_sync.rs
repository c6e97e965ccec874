// error: `Counter` can't be a context value
use context_runtime::entry_context;

struct Counter(std::cell::Cell<u8>);

#[entry_context(init = Counter(0.into()))]
fn handler() {}

fn main() {}
