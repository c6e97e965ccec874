//! A `#[context]` parameter that is in a cache's key.

use cached::macros::{cached, concurrent_cached};
use context_runtime::{entry_context, with_context};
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

#[test]
fn each_request_gets_its_own_result() {
    #[entry_context(init = Request(request))]
    fn handle(request: u64) -> [u64; 2] {
        [locked(1), sharded(1)]
    }
    assert_eq!([10, 20, 10].map(handle), [[11; 2], [21; 2], [11; 2]]);
}
