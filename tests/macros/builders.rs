//! bon, whose builders are callers that can't be checked.

use context_runtime::{entry_context, with_context};
use context_tests::Request;

#[test]
#[entry_context(init = Request(10))]
fn a_builder_has_no_setter_for_a_context_parameter() {
    #[with_context(check = runtime)]
    #[bon::builder]
    fn search(limit: u64, #[context] request: &Request) -> u64 {
        request.0 + limit
    }

    struct Page(u64);
    #[with_context(Request, check = runtime)]
    #[bon::bon]
    impl Page {
        #[builder]
        fn new(#[context] request: &Request, size: u64) -> Self {
            Self(request.0 + size)
        }
    }
    assert_eq!((search().limit(1).call(), Page::builder().size(2).build().0), (11, 12));
}
