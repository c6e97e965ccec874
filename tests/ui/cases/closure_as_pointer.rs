// error: closures can only be coerced to `fn` types
use context_runtime::with_context;

fn register(_: fn(&str) -> usize) {}

#[with_context(u8)]
fn handler() {
    register(|text| text.len());
}

fn main() {}
