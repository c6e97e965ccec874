//! The crate's default set, which is `Request` and `User` here.

use context_runtime::{context, entry_context, sync_scope, try_get, with_context};
use context_tests::{Request, User, id};
use futures::executor::block_on;

#[with_context]
fn bare() -> (u64, &'static str) {
    (id(), context!(User).0)
}

#[test]
fn a_bare_attribute_means_the_default_set() {
    #[with_context]
    async fn middle() -> (u64, &'static str) {
        bare()
    }
    #[with_context(.., char)]
    fn beside(#[context] flag: &bool) -> (char, bool, u64) {
        (*context!(char), *flag, block_on(middle()).0)
    }
    #[entry_context(init = User("ada"), init: char = 'x', init: bool = true, init = Request(1))]
    fn entry() -> (char, bool, u64) {
        beside()
    }
    assert_eq!(entry(), ('x', true, 1));
}

#[test]
fn an_entry_is_not_asked_for_the_members_that_it_installs() {
    #[with_context]
    #[entry_context(init = User("ada"))]
    fn sign_in() -> (u64, &'static str) {
        bare()
    }
    #[entry_context(init = Request(1))]
    fn entry() -> (u64, &'static str) {
        sign_in()
    }
    assert_eq!(entry(), (1, "ada"));
}

#[test]
fn the_set_can_be_checked_at_run_time_and_kept_by_isolate() {
    #[entry_context(isolate)]
    #[with_context(check = runtime)]
    fn leaf() -> (u64, &'static str) {
        assert!(try_get::<char>().is_none());
        bare()
    }
    assert_eq!(
        sync_scope(Request(1), || sync_scope(User("ada"), || sync_scope('x', leaf))),
        (1, "ada")
    );
    assert!(
        crate::panic_message(|| sync_scope(Request(1), leaf))
            .starts_with("missing context `context_tests::User`")
    );
}
