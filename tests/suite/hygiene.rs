//! Generated code neither collides with the user's names nor trips their lints.
#![deny(warnings, clippy::pedantic, clippy::nursery)]
#![deny(clippy::panic, clippy::unreachable, clippy::shadow_same, clippy::shadow_reuse)]
#![deny(unused_qualifications, unused_results, unused_lifetimes, let_underscore_drop)]

use std::sync::Arc;

use context_runtime::{context, entry_context, with_context};
use context_tests::{Request, id, id_later};
use futures::executor::block_on;

struct Private(u64);

#[entry_context(init = Private(only_for_init), init = Request(1))]
pub async fn strict(
    only_for_init: u64,
    _unused: String,
    (left, mut right): (u64, u64),
) -> Result<u64, String> {
    const STEP: u64 = 1;
    right += STEP;
    let add = |n: u64| n + left + id();
    let total: u64 = [1, 2].iter().map(|n| add(*n)).sum();
    let spawned =
        std::thread::spawn(move || right + id()).join().map_err(|_| "panicked".to_owned())?;
    Ok(total + spawned + one_line() + id_later().await + store().load())
}

#[rustfmt::skip]
#[with_context]
fn one_line(#[context] private: &Private) -> u64 { private.0 }

#[with_context(Private)]
trait Store: Send + Sync {
    fn load(&self) -> u64;
}

#[with_context(Private)]
impl Store for u64 {
    fn load(&self) -> u64 {
        self + context!(Private).0
    }
}

fn store() -> Arc<dyn Store> {
    Arc::new(1)
}

#[test]
fn generated_code_is_clean_under_strict_lints() {
    assert_eq!(block_on(strict(10, String::new(), (1, 2))), Ok(33));
}

mod without_a_prelude {
    #![no_implicit_prelude]
    #![allow(dead_code)]

    struct Option;
    struct Some;
    struct Future;
    struct MissingContext;
    mod core {}
    mod context_runtime {}

    #[::context_runtime::entry_context(init = ::context_tests::Request(the_context))]
    pub(super) async fn colliding(
        the_context: u64,
        context_parameters: u64,
        #[context] request: &::context_tests::Request,
    ) -> u64 {
        let chain_1 = || the_context + context_parameters + request.0 + ::context_tests::id();
        chain_1()
    }
}

#[test]
fn the_users_names_are_their_own() {
    assert_eq!(block_on(without_a_prelude::colliding(1, 10)), 13);
}

mod facade {
    pub use context_runtime as renamed;
}

#[test]
fn the_library_can_be_re_exported() {
    use facade::renamed::with_context as needs;

    #[facade::renamed::entry_context(crate = facade::renamed, init = Request(1))]
    #[needs(crate = facade::renamed, Request)]
    fn entry() -> u64 {
        facade::renamed::context!(Request).0
    }
    assert_eq!(entry(), 1);
}
