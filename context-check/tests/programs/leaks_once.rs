//! Work that runs once for everyone, and what our advice makes of it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use context_runtime::{entry_context, scope, with_context};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, join_all};
use tokio::sync::OnceCell;

use crate::tenants::{LEAKED, TENANTS, Tenant, answers, load, name};

#[tokio::test]
async fn a_static_cell() {
    static NAME: OnceLock<String> = OnceLock::new();
    assert_eq!(answers!(NAME.get_or_init(name).clone()), LEAKED); // error: Tenant
}

#[tokio::test]
async fn a_cell_that_is_set() {
    static NAME: OnceLock<String> = OnceLock::new();
    fn get() -> String {
        NAME.set(name()).ok(); // error: Tenant
        NAME.get().unwrap().clone()
    }
    assert_eq!(answers!(get()), LEAKED);
}

#[tokio::test]
async fn a_lazy_static() {
    static NAME: LazyLock<String> = LazyLock::new(name);
    assert_eq!(answers!(NAME.clone()), LEAKED); // error: Tenant
}

#[tokio::test]
async fn a_thread_local() {
    thread_local!(static NAME: String = name());
    assert_eq!(answers!(NAME.with(String::clone)), LEAKED); // error: Tenant
}

#[tokio::test]
async fn a_thread_local_that_is_filled_later() {
    thread_local!(static NAME: RefCell<Option<String>> = const { RefCell::new(None) });
    fn get() -> String {
        NAME.with_borrow_mut(|slot| slot.get_or_insert_with(name).clone()) // error: Tenant
    }
    assert_eq!(answers!(get()), LEAKED);
}

#[tokio::test]
async fn an_async_cell_on_the_stack() {
    let cell = OnceCell::<Box<str>>::new();
    let fill = async || load().await.into_boxed_str();
    assert_eq!(answers!(cell.get_or_init(fill).await.to_string()), LEAKED); // error: Tenant
}

#[tokio::test]
async fn a_slot_behind_a_lock() {
    async fn get(slot: &Mutex<Option<String>>) -> String {
        if let Some(known) = slot.lock().unwrap().as_ref() {
            return known.clone();
        }
        let loaded = load().await;
        *slot.lock().unwrap() = Some(loaded.clone()); // error: Tenant
        loaded
    }
    let slot = Arc::new(Mutex::new(None));
    assert_eq!(answers!(get(&slot).await), LEAKED);
}

#[tokio::test]
async fn a_shared_future() {
    type Flights = Mutex<HashMap<u8, Shared<BoxFuture<'static, String>>>>;
    async fn get(flights: &Flights) -> String {
        let start = || load().boxed().shared();
        let flight = flights.lock().unwrap().entry(1).or_insert_with(start).clone(); // error: Tenant
        flight.await
    }
    let flights = Arc::new(Flights::default());
    assert_eq!(answers!(get(&flights).await), LEAKED);
}

#[tokio::test]
async fn requests_that_run_together() {
    static NAME: OnceLock<String> = OnceLock::new();
    #[entry_context(init = Tenant(tenant))]
    async fn handler(tenant: &'static str) -> String {
        NAME.get_or_init(name).clone() // error: Tenant
    }
    assert_eq!(join_all(TENANTS.map(handler)).await, LEAKED);
}

#[tokio::test]
async fn a_value_from_the_application_holds_the_cell() {
    #[derive(Default)]
    struct App(OnceLock<Vec<String>>);
    #[with_context(check = runtime)]
    fn get(#[context] app: &App) -> String {
        app.0.get_or_init(|| vec![name()]).concat() // error: Tenant
    }
    assert_eq!(scope(App::default(), async { answers!(get()) }).await, LEAKED);
}

#[tokio::test]
async fn advice_keep_the_cell_in_the_request() {
    #[derive(Default)]
    struct Memo(OnceLock<String>);
    #[entry_context(init = Memo::default())]
    fn get(#[context] memo: &Memo) -> String {
        memo.0.get_or_init(name).clone()
    }
    assert_eq!(answers!(get()), TENANTS);
}

#[tokio::test]
async fn advice_keep_a_cell_for_each_tenant() {
    async fn get(cells: &Mutex<HashMap<String, Arc<OnceCell<String>>>>) -> String {
        let cell = cells.lock().unwrap().entry(name()).or_default().clone();
        cell.get_or_init(load).await.clone()
    }
    let cells = Arc::default();
    assert_eq!(answers!(get(&cells).await), TENANTS);
}

#[tokio::test]
async fn a_cell_that_is_made_for_each_request_outside_its_scope() {
    for tenant in TENANTS {
        let cell = Arc::new(OnceLock::new());
        assert_eq!(scope(Tenant(tenant), async { cell.get_or_init(name).clone() }).await, tenant);
    }
}

#[tokio::test]
async fn a_value_that_is_only_logged() {
    static PREFIX: OnceLock<String> = OnceLock::new();
    fn get() -> String {
        let first = name();
        let prefix = PREFIX.get_or_init(|| {
            println!("first used for {first}");
            String::new()
        });
        format!("{prefix}{first}")
    }
    assert_eq!(answers!(get()), TENANTS);
}

#[tokio::test]
async fn a_value_that_is_installed_once() {
    static NAME: OnceLock<String> = OnceLock::new();
    #[entry_context(init = Tenant(tenant))]
    async fn run(tenant: &'static str) -> [String; 2] {
        [(); 2].map(|()| NAME.get_or_init(name).clone())
    }
    assert_eq!(tokio::join!(run("acme"), async {}).0, LEAKED);
}

#[tokio::test]
async fn a_copy_of_the_same_value_for_each_request() {
    #[derive(Clone)]
    struct Config(String);
    static URL: OnceLock<String> = OnceLock::new();
    #[entry_context(init = Config::clone(&app))]
    async fn handler(app: Arc<Config>, #[context] config: &Config) -> String {
        URL.get_or_init(|| config.0.clone()).clone()
    }
    let app = Arc::new(Config("url".into()));
    assert_eq!([handler(app.clone()).await, handler(app).await], ["url"; 2]);
}

#[tokio::test]
async fn a_comment_accepts_it() {
    static FIRST: OnceLock<String> = OnceLock::new();
    fn first() -> String {
        // context-check: allow(Tenant): everyone is told who came first
        FIRST.get_or_init(name).clone()
    }
    assert_eq!(answers!(first()), LEAKED);
}
