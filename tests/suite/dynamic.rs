//! Checked calls through `dyn Trait`.

use std::pin::Pin;
use std::sync::Arc;

use context_runtime::{entry_context, with_context};
use context_tests::{Request, id};

mod store {
    use async_trait::async_trait;
    use context_runtime::with_context;
    use context_tests::{Request, id, id_later};

    #[with_context(Request)]
    #[async_trait]
    pub trait Repo: Send + Sync {
        async fn find(&self, key: &str) -> String;

        async fn provided(&self, #[context] request: &Request) -> String {
            self.find(&request.0.to_string()).await
        }

        fn plain(&self) -> u64;

        #[with_context(skip)]
        fn name(&self) -> &str;
    }

    pub struct Db;

    #[async_trait]
    #[with_context(Request)]
    impl Repo for Db {
        async fn find(&self, key: &str) -> String {
            format!("{key}:{}", id_later().await)
        }

        fn plain(&self) -> u64 {
            id()
        }

        #[with_context(skip)]
        fn name(&self) -> &str {
            "db"
        }
    }
}

use store::Repo;

#[tokio::test]
#[entry_context(init = Request(1))]
async fn every_kind_of_pointer_is_checked_and_dispatched() {
    let shared: Arc<dyn Repo> = Arc::new(store::Db);
    let marked: Arc<dyn Repo + Send + Sync> = Arc::new(store::Db);
    let boxed: Box<dyn Repo + Send> = Box::new(store::Db);
    let borrowed: &(dyn Repo + Sync) = &store::Db;
    assert_eq!(
        [shared.plain(), marked.plain(), boxed.plain(), borrowed.plain(), store::Db.plain()],
        [1; 5]
    );
    assert_eq!((marked.provided().await.as_str(), boxed.name()), ("1:1", "db"));
    assert_eq!(tokio::spawn(async move { shared.find("k").await }).await.unwrap(), "k:1");
}

#[test]
#[entry_context(init = Request(1))]
fn generics_associated_types_and_other_receivers() {
    #[with_context]
    trait Cache<'a, K: Copy = u8> {
        type Value: Clone;

        #[with_context(Request)]
        fn get(&self, key: K, fallback: &'a Self::Value) -> Option<Self::Value>;
        fn bump(&mut self, by: (u64, u8), #[context] request: &Request) -> &mut u64;
        #[with_context(Request)]
        fn shared(self: Arc<Self>) -> u64 {
            id()
        }
        #[with_context(Request)]
        fn pinned(self: Pin<&mut Self>) -> u64 {
            id() + 1
        }
        #[with_context(Request)]
        fn generic<T: From<u64>>(&self) -> T
        where
            Self: Sized,
        {
            id().into()
        }
    }
    impl<'a> Cache<'a> for u64 {
        type Value = String;

        #[with_context(Request)]
        fn get(&self, key: u8, fallback: &'a String) -> Option<String> {
            Some(format!("{key}{fallback}{}", id()))
        }
        #[with_context(Request)]
        fn bump(&mut self, (by, _): (u64, u8)) -> &mut u64 {
            *self += by + id();
            self
        }
    }

    let fallback = "-".to_owned();
    assert_eq!(0_u64.get(7, &fallback).as_deref(), Some("7-1"));
    let mut cache: Box<dyn Cache<'_, Value = String>> = Box::new(0_u64);
    assert_eq!(*cache.bump((2, 0)), 3);
    assert_eq!(Box::into_pin(cache).as_mut().pinned(), 2);
    let shared: Arc<dyn Cache<'_, Value = String>> = Arc::new(0_u64);
    assert_eq!((shared.shared(), 0_u64.generic::<u64, _>()), (1, 1));
}

#[test]
#[entry_context(init = Request(1))]
fn a_trait_with_an_unknown_sized_supertrait_opts_out() {
    trait Entity: Sized {}
    impl Entity for u8 {}
    #[with_context(Request, dyn = false)]
    trait Saved: Entity {
        fn save(&self) -> u64 {
            id()
        }
    }
    impl Saved for u8 {}
    assert_eq!(0_u8.save(), 1);
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn mockall_mocks_the_methods_behind_a_forwarding_impl() {
    mockall::mock! {
        Db {
            fn find(&self, key: &str, request: u64) -> String;
        }
    }
    #[with_context(Request)]
    #[async_trait::async_trait]
    impl Repo for MockDb {
        async fn find(&self, key: &str) -> String {
            MockDb::find(self, key, id())
        }
        fn plain(&self) -> u64 {
            0
        }
        #[with_context(skip)]
        fn name(&self) -> &str {
            "mock"
        }
    }

    let mut mock = MockDb::new();
    mock.expect_find().withf(|key, request| key == "k" && *request == 1).return_const("found");
    let repo: Arc<dyn Repo> = Arc::new(mock);
    assert_eq!(repo.find("k").await, "found");
}

#[test]
#[entry_context(init = Request(4))]
fn a_trait_for_unsized_types_opts_out() {
    #[with_context(Request, dyn = false)]
    trait Weigh {
        fn weigh(&self) -> u64;
    }
    #[with_context(Request)]
    impl Weigh for str {
        fn weigh(&self) -> u64 {
            self.len() as u64 + id()
        }
    }
    #[with_context(Request)]
    impl<T: Weigh + ?Sized> Weigh for Box<T> {
        fn weigh(&self) -> u64 {
            (**self).weigh()
        }
    }
    assert_eq!(Box::<str>::from("ab").weigh(), 6);
}

#[test]
#[entry_context(init = Request(4))]
fn a_method_that_takes_self_leaves_the_trait_usable_as_dyn() {
    #[with_context(Request)]
    trait Ticket {
        fn peek(&self) -> u64;
        fn redeem(self) -> u64;
    }
    #[with_context(Request)]
    impl Ticket for u64 {
        fn peek(&self) -> u64 {
            self + id()
        }
        fn redeem(self) -> u64 {
            self * id()
        }
    }
    let ticket: &dyn Ticket = &2;
    assert_eq!((ticket.peek(), 2.redeem()), (6, 8));
}
