//! `#[entry_context]` and its options.

use std::sync::{Arc, Mutex};

use context_runtime::{Ref, context, entry_context, scope, sync_scope, try_get, with_context};
use context_tests::{Request, User, id, id_later, peek, suspend};
use futures::executor::block_on;

#[derive(Debug, PartialEq, Clone)]
struct Tenant {
    name: String,
}

impl Tenant {
    fn new(name: &str) -> Self {
        Self { name: name.to_owned() }
    }

    async fn load(name: &str) -> Result<Self, &'static str> {
        suspend().await;
        if name.is_empty() { Err("no tenant") } else { Ok(Self::new(name)) }
    }
}

#[test]
fn the_type_is_read_from_each_form_of_init() {
    struct Unit;
    #[derive(Debug, PartialEq)]
    enum Role {
        Admin,
    }
    #[derive(Debug, PartialEq)]
    enum Limit {
        Of(u8),
    }
    struct Wrapper<T>(T);

    #[entry_context(
        init = Unit,
        init = context_tests::Request(1),
        init = Tenant { name: "acme".into() },
        init = Role::Admin,
        init = Limit::Of(2),
        init = Wrapper::<u8>(3),
        init = u16::from(4_u8),
        init = user,
    )]
    fn entry(user: User) {
        let _: Ref<Unit> = context!(Unit);
        assert_eq!((id(), context!(Tenant).name.as_str()), (1, "acme"));
        assert_eq!((&*context!(Role), &*context!(Limit)), (&Role::Admin, &Limit::Of(2)));
        assert_eq!((context!(Wrapper<u8>).0, *context!(u16), context!(User).0), (3, 4, "ada"));
    }
    entry(User("ada"));
}

#[test]
fn a_literal_has_its_own_type() {
    #[entry_context(init = 1_u8, init = true, init = 'x', init = "text")]
    fn entry() -> (u8, bool, char, &'static str) {
        (*context!(u8), *context!(bool), *context!(char), *context!(&'static str))
    }
    assert_eq!(entry(), (1, true, 'x', "text"));
}

#[test]
fn a_stated_type_is_coerced_to() {
    type Greeter = Arc<dyn Fn() -> u8 + Send + Sync>;

    #[entry_context(init: Greeter = Arc::new(|| 5), init: u64 = 6_u8.into())]
    fn entry() -> (u8, u64) {
        (context!(Greeter)(), *context!(u64))
    }
    assert_eq!(entry(), (5, 6));
}

#[test]
fn an_init_may_await_and_fail() {
    #[entry_context(init = Tenant::load(name).await?)]
    async fn entry(name: &str) -> Result<String, &'static str> {
        Ok(context!(Tenant).name.clone())
    }
    assert_eq!(block_on(entry("acme")).as_deref(), Ok("acme"));
    assert_eq!(block_on(entry("")), Err("no tenant"));
    assert!(try_get::<Tenant>().is_none());
}

#[test]
fn each_init_sees_those_before_it() {
    #[entry_context(init = Request(1), init = Request(id_later().await + 1), init = Tenant::new(&request.0.to_string()))]
    async fn entry(#[context] request: &Request) -> (u64, String) {
        (request.0, context!(Tenant).name.clone())
    }
    assert_eq!(block_on(entry()), (2, "2".to_owned()));
}

#[test]
fn an_init_may_use_self_and_an_extractors_field() {
    struct Extension<T>(T);
    struct Service(u64);
    impl Service {
        #[entry_context(init = Request(self.0), init = user, init = tenant.clone())]
        async fn handle(
            &self,
            Extension(user): Extension<User>,
            tenant: &Tenant,
        ) -> (u64, &'static str) {
            assert_eq!(*context!(Tenant), *tenant);
            (id(), context!(User).0)
        }
    }
    assert_eq!(block_on(Service(3).handle(Extension(User("ada")), &Tenant::new("a"))), (3, "ada"));
}

#[test]
fn a_ref_installs_the_very_same_value() {
    #[entry_context(init = request)]
    fn entry(request: Ref<Request>) -> Ref<Request> {
        context!(Request)
    }
    let request: Ref<Request> = sync_scope(Request(1), || try_get().unwrap());
    assert!(std::ptr::eq(&*entry(request.clone()), &*request));
}

#[test]
fn an_async_entry_starts_from_the_scope_that_polls_it() {
    #[entry_context(init = User("ada"))]
    async fn entry() -> Option<u64> {
        suspend().await;
        peek()
    }
    assert_eq!(block_on(context_runtime::scope(Request(4), entry())), Some(4));
}

#[test]
fn attributes_stack_in_either_order() {
    #[entry_context(init = User("ada"))]
    #[with_context(Request)]
    async fn entry_above(#[context] user: &User) -> (u64, &'static str) {
        (id(), user.0)
    }

    #[with_context(Request, User)]
    #[entry_context(init = User("bob"))]
    fn entry_below() -> (u64, &'static str) {
        (id(), context!(User).0)
    }

    #[entry_context(init = Request(1))]
    fn caller() {
        assert_eq!(block_on(entry_above()), (1, "ada"));
        assert_eq!(entry_below(), (1, "bob"));
    }
    caller();
}

#[test]
fn isolate_keeps_only_what_is_installed_or_declared() {
    #[entry_context(isolate, init = Tenant::new(&format!("{:?}", peek())))]
    #[with_context(User, check = runtime)]
    fn entry(#[context] flag: Option<&bool>) {
        assert_eq!((peek(), context!(User).0, flag), (None, "ada", Some(&true)));
        assert_eq!(context!(Tenant).name, "Some(1)");
    }
    sync_scope(Request(1), || sync_scope(User("ada"), || sync_scope(true, entry)));
}

#[tokio::test]
async fn a_spawned_isolated_worker_lets_go_of_the_request_that_started_it() {
    #[entry_context(isolate)]
    async fn worker(started: tokio::sync::oneshot::Sender<Option<u64>>) {
        started.send(peek()).unwrap();
        std::future::pending::<()>().await;
    }

    #[entry_context(init = Request(1), init = alive)]
    async fn request(alive: Arc<()>) {
        let (started, seen) = tokio::sync::oneshot::channel();
        tokio::spawn(worker(started));
        assert_eq!(seen.await, Ok(None));
    }

    let alive = Arc::new(());
    request(alive.clone()).await;
    assert_eq!(Arc::strong_count(&alive), 1);
}

#[test]
fn a_panic_leaves_nothing_installed() {
    #[entry_context(init = Request(1))]
    fn plain() {
        panic!("plain {}", id());
    }
    #[entry_context(init = Request(2))]
    async fn suspending() {
        panic!("async {}", id_later().await);
    }
    assert_eq!((crate::panic_message(plain).as_str(), peek()), ("plain 1", None));
    assert_eq!(
        (crate::panic_message(|| block_on(suspending())).as_str(), peek()),
        ("async 2", None)
    );
}

#[test]
fn a_tail_may_borrow_from_a_parameter() {
    #[entry_context(init: Mutex<Vec<u8>> = Mutex::new(vec![1, 2]))]
    fn entry(#[context] items: &Mutex<Vec<u8>>) -> usize {
        items.lock().unwrap().len()
    }
    assert_eq!(block_on(scope(Request(1), async { entry() })), 2);
}
