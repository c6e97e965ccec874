// error: missing generics for struct `Wrapper`
use context_runtime::entry_context;

struct Wrapper<T>(T);

#[entry_context(init = Wrapper(1_u8))]
fn handler() {}

fn main() {}
