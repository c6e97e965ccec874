// error: no caller can give `main` its context
use context_runtime::with_context;

#[with_context(u8)]
fn main() {}
