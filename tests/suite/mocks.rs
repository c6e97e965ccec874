//! `#[automock]` below ours.

use context_runtime::{entry_context, with_context};
use context_tests::{Request, User};
use futures::executor::block_on;
use mockall::automock;

#[test]
#[entry_context(init = Request(1), init = User("ada"))]
fn a_checked_trait_is_mocked() {
    #[with_context(Request)]
    #[automock]
    #[auto_impl::auto_impl(&)]
    trait Repo {
        fn add(&self, #[context] request: &Request, more: u64) -> u64 {
            request.0 + more
        }
        #[with_context(User)]
        fn name(&self) -> u8;
        #[with_context(skip)]
        fn size(&self) -> u8;
    }
    let mut mock = MockRepo::new();
    mock.expect_add().returning(|more| more * 10);
    mock.expect_name().return_const(3);
    mock.expect_size().return_const(4);
    assert_eq!(Repo::add(&&mock, 1), 10);
    let erased: Box<dyn Repo> = Box::new(mock);
    assert_eq!((erased.add(2), erased.name(), erased.size()), (20, 3, 4));
}

#[test]
#[entry_context(init = Request(1))]
fn an_async_trait_is_mocked() {
    #[with_context(Request)]
    #[automock]
    #[async_trait::async_trait]
    trait Repo {
        async fn length(&self, key: &str) -> usize;
    }
    let mut mock = MockRepo::new();
    mock.expect_length().returning(str::len);
    assert_eq!(block_on(mock.length("ab")), 2);
}

#[test]
fn a_mock_needs_no_context_at_run_time() {
    #[with_context(Request, check = runtime)]
    #[automock]
    trait Repo {
        fn size(&self) -> u8;
    }
    let mut mock = MockRepo::new();
    mock.expect_size().return_const(4);
    assert_eq!(mock.size(), 4);
}

#[test]
#[entry_context(init = Request(1))]
fn an_impl_block_is_mocked() {
    struct Db;
    #[with_context(Request)]
    #[automock]
    impl Db {
        fn id(&self, #[context] request: &Request) -> u64 {
            request.0
        }
    }
    let mut mock = MockDb::new();
    mock.expect_id().return_const(2_u64);
    assert_eq!((Db.id(), mock.id()), (1, 2));
}
