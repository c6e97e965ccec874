//! One attribute on an impl block or a module.

use context_runtime::{entry_context, with_context};
use context_tests::{Request, User};
use futures::executor::block_on;

#[with_context(Request)]
mod service {
    #![allow(clippy::new_without_default)]

    use std::fmt;

    use context_runtime::{context, entry_context, with_context};
    use context_tests::{Request, User, id};

    pub const LIMIT: Limit = Limit { value: 3 };
    pub struct Limit {
        pub value: u64,
    }

    pub async fn inherits() -> u64 {
        id() + nested::inherits()
    }

    #[with_context(User)]
    pub fn adds() -> (u64, &'static str) {
        (id(), context!(User).0)
    }

    pub fn adds_a_parameter(#[context] user: &User) -> (u64, &'static str) {
        (id(), user.0)
    }

    #[with_context(skip)]
    pub fn opts_out() -> u64 {
        constant() + foreign_abi()
    }

    #[with_context(check = runtime)]
    pub fn checks_later() -> u64 {
        id()
    }

    #[entry_context(init = Request(9))]
    pub fn installs() -> u64 {
        id()
    }

    const fn constant() -> u64 {
        1
    }

    extern "C" fn foreign_abi() -> u64 {
        1
    }

    mod nested {
        pub fn inherits() -> u64 {
            context_tests::id()
        }

        #[test]
        fn tests_in_a_module_are_skipped() {
            assert_eq!(super::opts_out(), 2);
        }
    }

    pub trait Named {
        fn name(&self) -> String;
    }

    impl Named for Limit {
        fn name(&self) -> String {
            format!("{self} {}", self.scaled())
        }
    }

    impl Limit {
        pub fn scaled(&self) -> u64 {
            self.value * id()
        }
    }

    impl fmt::Display for Limit {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "limit")
        }
    }

    #[with_context(skip)]
    impl Limit {
        pub fn plain(&self) -> u64 {
            self.value
        }
    }
}

#[test]
#[entry_context(init = Request(2), init = User("ada"))]
fn a_module_passes_its_list_to_what_is_in_it() {
    assert_eq!(
        (block_on(service::inherits()), service::adds(), service::adds_a_parameter()),
        (4, (2, "ada"), (2, "ada"))
    );
    let named: &dyn service::Named = &service::LIMIT;
    assert_eq!(named.name(), "limit 6");
}

#[test]
fn skipped_functions_and_entries_demand_nothing() {
    assert_eq!((service::opts_out(), service::LIMIT.plain(), service::installs()), (2, 3, 9));
    assert_eq!(context_runtime::sync_scope(Request(1), service::checks_later), 1);
}

#[test]
fn a_bare_block_gives_the_default_set_and_holds_its_own_entry() {
    struct Service<const N: usize>;
    #[with_context]
    impl Service<{ 1 + 1 }> {
        #[entry_context(init = Request(1), init = User("ada"))]
        fn handle(&self) -> (u64, &'static str) {
            self.describe()
        }
        fn describe(&self) -> (u64, &'static str) {
            service::adds()
        }
    }
    assert_eq!(Service.handle(), (1, "ada"));
}
