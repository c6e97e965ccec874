// error: an owned value ends with the call, so it can't be `global`
// error: this function returns before its future runs
use context_runtime::entry_context;

struct Tx;

#[entry_context(global, own = Tx)]
fn main() {}

#[entry_context(own = Tx)]
fn lazy() -> impl Future<Output = ()> {
    async {}
}
