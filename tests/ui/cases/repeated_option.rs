// error: `isolate` is given twice
// error: `global` is given twice
// error: `crate` is given twice
// error: `check` is given twice
// error: `..` is given twice
// error: `skip` is given twice
// error: `dyn` is given twice
use context_runtime::{entry_context, with_context};

#[entry_context(isolate, isolate, global, global, crate = context_runtime, crate = context_runtime)]
fn a() {}

#[with_context(check = runtime, check = runtime, .., .., skip, skip, dyn = false, dyn = false)]
fn b() {}

fn main() {}
