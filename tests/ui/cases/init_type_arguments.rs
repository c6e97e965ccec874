// error: write `init: Type<..> = VALUE`
use context_runtime::entry_context;

struct Wrapper<T>(T);

#[entry_context(init = Wrapper<u8>(1))]
fn handler() {}

fn main() {}
