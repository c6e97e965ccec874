//! A crate whose default context is one type, which an `init` then need not name.
#![deny(warnings)]

use context_runtime::{context, default_context, entry_context, with_context};

#[derive(Default)]
struct Request(u64);

impl From<u64> for Request {
    fn from(id: u64) -> Self {
        Self(id)
    }
}

default_context!(Request);

fn make(id: u64) -> Request {
    Request(id)
}

#[with_context]
fn id() -> u64 {
    context!(Request).0
}

#[test]
fn an_init_of_unknown_type_is_the_default_context() {
    #[entry_context(init = make(1))]
    fn called() -> u64 {
        id()
    }
    #[entry_context(init = 2.into())]
    fn converted() -> u64 {
        id()
    }
    #[with_context]
    #[entry_context(init = Default::default())]
    fn stacked() -> u64 {
        id()
    }
    #[entry_context(init = make(3))]
    fn read(#[context] request: &Request) -> u64 {
        request.0
    }
    #[entry_context(init = Request(4))]
    fn spelled_otherwise(#[context] request: &crate::Request) -> u64 {
        request.0
    }
    assert_eq!([called(), converted(), stacked(), read(), spelled_otherwise()], [1, 2, 0, 3, 4]);
}
