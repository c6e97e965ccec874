//! Context that is in a cache's key.

use cached::macros::{cached, concurrent_cached};
use context_runtime::{context, entry_context, with_context};
use context_tests::Request;

#[with_context]
#[cached(key = "(u64, u64)", convert = "{ (key, request.0) }")]
fn locked(key: u64, #[context] request: &Request) -> u64 {
    request.0 + key
}

#[with_context]
#[concurrent_cached(key = "(u64, u64)", convert = { (key, request.0) })]
fn sharded(key: u64, #[context] request: &Request) -> u64 {
    request.0 + key
}

#[with_context(Request)]
#[cached(key = "(u64, u64)", convert = "{ (key, context!(Request).0) }")]
fn listed(key: u64) -> u64 {
    context_tests::peek().unwrap() + key
}

#[test]
fn each_request_gets_its_own_result() {
    #[entry_context(init = Request(request))]
    fn handle(request: u64) -> [u64; 3] {
        [locked(1), sharded(1), listed(1)]
    }
    assert_eq!([10, 20, 10].map(handle), [[11; 3], [21; 3], [11; 3]]);
}
