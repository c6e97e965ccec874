// error: this `own` is a `Tx`, but it reads like a `Pool`
// error: missing context `Tx`
// error: missing context `context_runtime::Owned<Tx>`
// error: can't tell the type of this `own`
use context_runtime::{Owned, entry_context, with_context};

struct Tx;
struct Pool;

impl Pool {
    fn begin() -> Tx {
        Tx
    }
}

#[entry_context(own = Pool::begin())]
fn guessed() {}

#[with_context(Tx)]
fn wants_the_value() {}

#[with_context(Owned<Tx>)]
fn wants_the_handle() {}

#[entry_context(own = Tx)]
fn owns() {
    wants_the_value();
}

#[entry_context(init = Tx)]
fn installs() {
    wants_the_handle();
}

#[entry_context(own = std::sync::Arc::new(1))]
fn unknown() {}

fn main() {}
