// error: write `default_context!(Request)`
use context_runtime::default_context;

default_context!();

fn main() {}
