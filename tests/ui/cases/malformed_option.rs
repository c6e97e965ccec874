// error: `init` needs a value
// error: `isolate` takes no value
// error: write `check = runtime`
// error: write `crate = path`, without quotes
// error: expected `,` between arguments
// error: expected a context type
// error: write it without the `&`
use context_runtime::{entry_context, with_context};

#[entry_context(init, isolate = true)]
fn a() {}

#[with_context(check = "never", crate = "context_runtime")]
fn b() {}

#[with_context(u8 u16, 7, &u32)]
fn c() {}

fn main() {}
