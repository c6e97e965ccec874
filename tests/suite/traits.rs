//! Trait methods, of our traits and of foreign ones.

use std::convert::Infallible;
use std::fmt;
use std::task::{Context, Poll};

use async_trait::async_trait;
use context_runtime::{context, entry_context, sync_scope, with_context};
use context_tests::{Request, User, id, id_later, peek};
use futures::executor::block_on;
use futures::future::BoxFuture;
use tower::ServiceExt;

struct Db;

#[tokio::test]
#[entry_context(init = Request(1), init = User("ada"))]
async fn methods_take_the_attribute_one_by_one() {
    trait Repo {
        #[with_context(Request, User)]
        async fn find(&self, key: &str) -> String;
        #[with_context]
        fn sendable(&self, #[context] request: &Request) -> impl Future<Output = u64> + Send;
        #[with_context(User, Request)]
        async fn provided(&self) -> String {
            self.find("default").await
        }
    }
    impl Repo for Db {
        #[with_context(User)]
        async fn find(&self, key: &str, #[context] request: &Request) -> String {
            format!("{key} {} {}", request.0, context!(User).0)
        }
        #[with_context(Request)]
        async fn sendable(&self) -> u64 {
            id_later().await
        }
    }
    #[with_context]
    async fn generic(repo: &impl Repo) -> String {
        repo.provided().await
    }

    assert_eq!(generic(&Db).await, "default 1 ada");
    assert_eq!(tokio::spawn(Db.sendable()).await.unwrap(), 1);
}

#[tokio::test]
#[entry_context(init = Request(1), init = User("ada"))]
async fn an_impl_block_may_list_fewer_types() {
    #[with_context(User, Request)]
    trait Repo {
        async fn find(&self) -> u64;
        fn create() -> Self;
    }
    #[with_context(Request)]
    impl Repo for Db {
        async fn find(&self) -> u64 {
            id_later().await
        }
        fn create() -> Self {
            Self
        }
    }
    assert_eq!(Db::create().find().await, 1);
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn async_trait_methods_take_context_parameters() {
    #[async_trait]
    trait Repo: Sync {
        #[with_context]
        async fn find(&self, #[context] request: &Request, key: &str) -> String;
        #[with_context]
        async fn provided(
            &self,
            #[context] user: Option<&User>,
            #[context] request: &Request,
        ) -> (bool, u64) {
            (user.is_some(), request.0)
        }
    }
    #[async_trait]
    impl Repo for Db {
        #[with_context(Request)]
        async fn find(&self, key: &str, #[context] user: Option<&User>) -> String {
            format!("{key} {} {user:?}", tokio::spawn(async { id() }).await.unwrap())
        }
    }
    assert_eq!(tokio::spawn(Db.find("k")).await.unwrap(), "k 1 None");
    assert_eq!(Db.provided().await, (false, 1));
}

#[test]
fn an_entry_implements_a_foreign_async_trait() {
    #[async_trait]
    trait Handler {
        async fn handle(
            &self,
            text: String,
            pair: (u64, u64),
        ) -> Result<u64, std::num::ParseIntError>;
        async fn notify(&self);
    }
    struct Service(u64);
    #[async_trait]
    impl Handler for Service {
        #[entry_context(init = Request(self.0 + text.parse::<u64>()? + left))]
        async fn handle(
            &self,
            text: String,
            (left, right): (u64, u64),
        ) -> Result<u64, std::num::ParseIntError> {
            Ok(id_later().await + right + self.0)
        }
        #[with_context(Request, check = runtime)]
        async fn notify(&self) {
            assert_eq!(id_later().await, 7);
        }
    }
    let handler: &dyn Handler = &Service(1);
    assert_eq!(block_on(handler.handle("2".into(), (3, 4))), Ok(11));
    assert!(block_on(handler.handle("x".into(), (3, 4))).is_err());
    block_on(context_runtime::scope(Request(7), handler.notify()));
}

#[test]
fn an_entry_implements_a_tower_service() {
    struct Db;
    impl tower::Service<u64> for Db {
        type Response = (u64, u64);
        type Error = Infallible;
        type Future = BoxFuture<'static, Result<(u64, u64), Infallible>>;

        fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
            Poll::Ready(Ok(()))
        }

        #[entry_context(init = Request(request))]
        fn call(&mut self, request: u64) -> Self::Future {
            let early = id();
            Box::pin(async move { Ok((early, id_later().await)) })
        }
    }
    assert_eq!((block_on(Db.oneshot(3)), peek()), (Ok((3, 3)), None));
}

#[test]
fn standard_traits_check_at_run_time() {
    struct Db;
    impl fmt::Display for Db {
        #[with_context(check = runtime)]
        fn fmt(&self, f: &mut fmt::Formatter<'_>, #[context] request: &Request) -> fmt::Result {
            write!(f, "db {}", request.0)
        }
    }
    struct Guard<'a>(&'a mut Option<u64>);
    impl Drop for Guard<'_> {
        #[with_context]
        fn drop(&mut self, #[context] request: Option<&Request>) {
            *self.0 = request.map(|request| request.0);
        }
    }
    let mut seen = None;
    sync_scope(Request(2), || drop(Guard(&mut seen)));
    assert_eq!((sync_scope(Request(1), || Db.to_string()).as_str(), seen), ("db 1", Some(2)));
}
