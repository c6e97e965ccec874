// error: can't tell the type of this `init`
use context_runtime::{default_context, entry_context};

default_context!(u8, u16);

fn make() -> u8 {
    1
}

#[entry_context(init = make())]
fn handler() {}

fn main() {}
