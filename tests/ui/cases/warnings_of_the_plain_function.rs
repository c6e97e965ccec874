// error: unused implementer of `Future` that must be used
// error: unused variable: `forgotten`
// error: unused variable: `ignored`
// error: variable does not need to be mutable
// error: function `never_called` is never used
// error: method `never_called` is never used
#![deny(warnings, dead_code)]

use context_runtime::{entry_context, with_context};

#[with_context]
async fn leaf(forgotten: u8, mut same: u8, #[context] ignored: &u8) -> u8 {
    same
}

#[with_context(u8)]
async fn never_called() {}

struct Db;

#[with_context(u8)]
impl Db {
    fn never_called(&self) {}
}

#[entry_context(init: u8 = only_for_init)]
fn handler(only_for_init: u8) {
    leaf(1, 2);
}

fn main() {
    let _ = Db;
    handler(1);
}
