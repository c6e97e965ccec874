// error: missing context `
// error: write it outside the block
use context_runtime::{entry_context, with_context};
use context_tests::{Request, id};

#[entry_context(init = Request(1))]
fn hook() -> impl Fn() -> u64 {
    const { || id() }
}

struct Hooks;

impl Hooks {
    #[with_context(Request)]
    fn own() -> impl Fn() -> u64 {
        const { || Self::load() }
    }

    #[with_context(Request)]
    fn load() -> u64 {
        id()
    }
}

fn main() {}
