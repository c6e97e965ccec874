#![forbid(unsafe_code)]

mod blocks;
mod closures;
mod default_set;
mod dynamic;
mod entries;
mod forwarding;
mod hygiene;
mod inheriting;
mod lookalikes;
mod macro_arguments;
mod mocks;
mod other_macros;
mod reading;
mod returned_futures;
mod signatures;
mod spawns;
mod traits;
mod twins;

use context_tests::{Request, User};

context_runtime::default_context!(Request, User);

/// The message of the panic that `work` must cause.
fn panic_message<R>(work: impl FnOnce() -> R) -> String {
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    let payload = result.err().expect("a panic");
    let formatted = payload.downcast_ref::<String>().cloned();
    formatted.unwrap_or_else(|| payload.downcast_ref::<&str>().expect("a message").to_string())
}
