//! Macros that write impls of a checked trait, which forward to other impls.

use std::sync::Arc;

use auto_impl::auto_impl;
use context_runtime::{entry_context, with_context};
use context_tests::{Request, User, id, id_later};
use enum_dispatch::enum_dispatch;
use futures::executor::block_on;

struct Db;

#[test]
#[entry_context(init = Request(1), init = User("ada"))]
fn auto_impl_forwards_the_proof_and_keeps_dyn() {
    #[with_context(Request)]
    #[auto_impl(&, Box, Arc)]
    trait Repo {
        fn id(&self) -> u64;
        fn name(&self, #[context] user: &User) -> &'static str {
            user.0
        }
        #[with_context(skip)]
        fn size(&self) -> u8 {
            2
        }
    }
    #[with_context(Request)]
    impl Repo for Db {
        fn id(&self) -> u64 {
            id()
        }
    }
    #[with_context(Request, User)]
    fn ask(repo: impl Repo) -> (u64, &'static str, u8) {
        (repo.id(), repo.name(), repo.size())
    }
    assert_eq!([ask(&Db), ask(Arc::new(Db))], [(1, "ada", 2); 2]);
    let erased: Arc<dyn Repo> = Arc::new(Box::new(Db));
    assert_eq!(erased.id(), 1);
}

#[test]
#[entry_context(init = Request(1))]
fn auto_impl_reaches_dyn_with_a_runtime_check_in_either_order() {
    #[with_context(Request, check = runtime)]
    #[auto_impl(Arc)]
    trait Above {
        fn above(&self) -> u64 {
            id()
        }
    }
    #[auto_impl(Arc)]
    #[with_context(Request, check = runtime)]
    trait Below: Above {
        fn below(&self) -> u64 {
            id()
        }
    }
    impl Above for Db {}
    impl Below for Db {}
    fn ask(repo: impl Below) -> u64 {
        repo.above() + repo.below()
    }
    assert_eq!(ask(Arc::new(Db) as Arc<dyn Below>), 2);
}

#[test]
#[entry_context(init = Request(1))]
fn auto_impl_follows_async_trait() {
    #[with_context(Request)]
    #[async_trait::async_trait]
    #[auto_impl(Arc)]
    trait Repo: Send + Sync {
        async fn id(&self, _key: &str, #[context] request: &Request) -> u64 {
            request.0
        }
    }
    impl Repo for Db {}
    assert_eq!(block_on(Repo::id(&Arc::new(Db), "")), 1);
}

#[with_context(Request)]
mod in_a_module {
    use super::*;

    #[auto_impl(&)]
    pub(super) trait Pointed {
        async fn pointed(&self) -> u64 {
            id_later().await
        }
    }
    impl Pointed for Db {}

    #[auto_impl(&)]
    #[with_context(skip)]
    pub(super) trait Skipped {
        fn size(&self) -> u8 {
            2
        }
    }
    impl Skipped for Db {}

    #[trait_variant::make(Sent: Send)]
    pub(super) trait Local {
        async fn id(&self) -> u64;
    }
    impl Sent for Db {
        async fn id(&self) -> u64 {
            id_later().await
        }
    }

    #[enum_dispatch]
    pub(super) trait Dispatched {
        async fn dispatched(&self, #[context] request: &Request) -> u64 {
            request.0
        }
    }
    impl Dispatched for Db {}
    #[enum_dispatch(Dispatched)]
    pub(super) enum Any {
        Db,
    }
}

#[test]
fn a_skip_below_the_macro_still_counts() {
    assert_eq!(in_a_module::Skipped::size(&&Db), 2);
}

#[test]
fn a_forwarded_async_method_passes_the_check_on() {
    use in_a_module::{Any, Dispatched, Local, Pointed};

    type Boxed = futures::future::LocalBoxFuture<'static, u64>;
    #[entry_context(init = Request(1))]
    fn call() -> Vec<Boxed> {
        vec![
            Box::pin(<&Db as Pointed>::pointed(&&Db)),
            Box::pin(Local::id(&Db)),
            Box::pin(Any::dispatched(&Any::Db(Db))),
        ]
    }
    let futures = call();
    assert_eq!(
        block_on(context_runtime::scope(Request(2), futures::future::join_all(futures))),
        [2; 3]
    );
}

#[test]
#[entry_context(init = Request(1))]
fn enum_dispatch_takes_the_enum_before_the_trait() {
    #[enum_dispatch]
    enum Store {
        Db,
    }
    #[with_context(Request)]
    #[enum_dispatch(Store)]
    trait Stored {
        fn add(&self, more: u64, #[context] request: &Request) -> u64;
    }
    #[with_context(Request)]
    impl Stored for Db {
        fn add(&self, more: u64) -> u64 {
            id() + more
        }
    }
    assert_eq!(Store::from(Db).add(2), 3);
}
