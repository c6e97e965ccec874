// error: mismatched types
use context_runtime::{entry_context, with_context};

#[with_context(u8)]
async fn wrong_tail() -> u8 {
    "text"
}

#[entry_context(init: u8 = 1)]
fn wrong_return(#[context] n: &u8) -> String {
    if *n == 0 {
        return 0;
    }
    String::new()
}

fn main() {}
