// error: declare_the_types_with_default_context_at_the_crate_root
use context_runtime::with_context;

#[with_context]
fn bare() {}

fn main() {}
