//! Calls of every kind, through functions that have no attribute.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use async_trait::async_trait;
use context_check_programs::{Tenant, User, load, read, tenant};
use context_runtime::{entry_context, sync_scope, with_context};
use futures_util::future::{BoxFuture, join_all};
use futures_util::{FutureExt, StreamExt, stream};

fn twice<T>(work: impl Fn() -> T) -> [T; 2] {
    [work(), work()]
}

#[test]
#[should_panic = "missing context"]
fn one_helper_is_called_with_and_without_the_type() {
    sync_scope(Tenant, || twice(tenant));
    sync_scope(User, || twice(tenant)); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn two_types_that_one_path_lacks_are_one_error() {
    fn both() -> u8 {
        tenant() + read::<User>() + tenant()
    }
    both(); // error: Tenant, User
}

#[test]
#[should_panic = "missing context"]
fn a_type_with_the_same_name_does_not_count() {
    struct Tenant;
    sync_scope(Tenant, tenant); // error: Tenant
}

#[test]
fn a_checked_function_is_passed_by_name_to_an_entrys_iterator() {
    #[with_context]
    fn label(number: u8, #[context] _tenant: &Tenant) -> u8 {
        number
    }
    #[entry_context(init = Tenant)]
    fn labels() -> impl Iterator<Item = u8> {
        (0..2).map(label)
    }
    assert_eq!(labels().sum::<u8>(), 1);
}

#[test]
#[should_panic = "missing context"]
fn a_function_pointer_is_kept_in_a_table() {
    type Command = fn(i8) -> u8;
    static COMMANDS: [(&str, Command); 2] = [("ping", |_| 0), ("list", |_| tenant())];
    COMMANDS[1].1(0); // error: Tenant
}

#[test]
fn function_pointers_of_one_type_are_told_apart() {
    fn run(command: fn(i16) -> u8) -> u8 {
        command(0)
    }
    assert_eq!(sync_scope(Tenant, || run(|_| tenant())) + run(|_| 0), 1);
}

#[async_trait]
trait Repository: Send + Sync {
    async fn find(&self) -> u8;
    async fn health(&self) -> u8 {
        0
    }
}

struct PerTenant;
struct Shared;
struct Cached(Box<dyn Repository>);

#[async_trait]
impl Repository for PerTenant {
    async fn find(&self) -> u8 {
        load().await
    }
}

#[async_trait]
impl Repository for Shared {
    async fn find(&self) -> u8 {
        0
    }
}

#[async_trait]
impl Repository for Cached {
    async fn find(&self) -> u8 {
        self.0.find().await
    }
}

struct Orders {
    repository: Arc<dyn Repository>,
}

impl Orders {
    fn cached(repository: impl Repository + 'static) -> Self {
        Self { repository: Arc::new(Cached(Box::new(repository))) }
    }

    async fn list(&self) -> u8 {
        self.repository.find().await
    }
}

#[tokio::test]
async fn implementations_and_methods_of_one_trait_are_told_apart() {
    let (shared, own) = (Orders::cached(Shared), Orders::cached(PerTenant));
    assert_eq!(shared.list().await + own.repository.health().await, 0);
    assert_eq!(context_runtime::scope(Tenant, own.list()).await, 1);
}

#[tokio::test]
#[should_panic = "missing context"]
async fn a_decorator_passes_the_call_on() {
    Orders::cached(PerTenant).list().await; // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn a_trait_object_is_kept_in_a_static() {
    type Hook = Box<dyn Fn(u16) -> u8 + Send + Sync>;
    static HOOK: OnceLock<Hook> = OnceLock::new();
    fn register() {
        HOOK.set(Box::new(|_| tenant())).ok();
    }
    sync_scope(Tenant, register);
    HOOK.get().unwrap()(0); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn handlers_are_kept_in_a_map() {
    let mut handlers: HashMap<&str, Box<dyn Fn(u32) -> u8>> = HashMap::new();
    handlers.insert("ping", Box::new(|_| 0));
    handlers.insert("list", Box::new(|_| tenant()));
    handlers["list"](0); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn a_list_has_two_owners() {
    type Hooks = Arc<Mutex<Vec<Box<dyn Fn(u64) -> u8 + Send>>>>;
    fn pair() -> (Hooks, Hooks) {
        let hooks = Hooks::default();
        (hooks.clone(), hooks)
    }
    let (hooks, same) = pair();
    hooks.lock().unwrap().push(Box::new(|_| 0));
    std::thread::spawn(move || same.lock().unwrap().push(Box::new(|_| tenant()))).join().unwrap();
    for hook in hooks.lock().unwrap().iter() {
        hook(0); // error: Tenant
    }
}

#[test]
#[should_panic = "missing context"]
fn a_lazy_static_reads() {
    static FIRST: LazyLock<u8> = LazyLock::new(tenant);
    assert_eq!(*FIRST, 1); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn a_thread_local_reads() {
    thread_local!(static FIRST: u8 = tenant());
    FIRST.with(|_| ()); // error: Tenant
}

fn countdown(rounds: u8, work: BoxFuture<'static, u8>) -> BoxFuture<'static, u8> {
    match rounds {
        0 => work,
        _ => countdown(rounds - 1, async move { work.await + 1 }.boxed()),
    }
}

#[tokio::test]
#[should_panic = "missing context"]
async fn a_recursion_wraps_its_argument() {
    countdown(3, load().boxed()).await; // error: Tenant
}

#[tokio::test]
#[entry_context(init = Tenant)]
async fn combinators_run_in_their_caller() {
    async fn all() -> usize {
        let unordered = stream::iter(0..2).map(|_| load().boxed()).buffer_unordered(2);
        unordered.count().await + join_all([load(), load()]).await.len()
    }
    assert_eq!(all().await, 4);
}

struct Audit;

impl Drop for Audit {
    fn drop(&mut self) {
        tenant();
    }
}

#[tokio::test]
async fn an_async_entry_drops_its_locals_inside() {
    #[entry_context(init = Tenant)]
    async fn handle() -> u8 {
        let _audit = (Audit, Box::new(Audit) as Box<dyn Send>);
        load().await
    }
    assert_eq!(handle().await, 1);
}

#[test]
#[should_panic = "missing context"]
fn a_guard_outlives_its_scope() {
    let guard = sync_scope(Tenant, || vec![Box::new(Audit) as Box<dyn Send>]);
    drop(guard); // error: Tenant
}

#[test]
fn the_destructor_of_a_context_value_runs_who_knows_where() {
    struct Connection;
    impl Drop for Connection {
        fn drop(&mut self) {
            tenant(); // warning: Tenant
        }
    }
    assert_eq!(sync_scope(Tenant, || sync_scope(Connection, tenant)), 1);
}

struct Price;

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", tenant())
    }
}

#[test]
#[should_panic = "missing context"]
fn a_boxed_display_is_printed_outside() {
    let price = sync_scope(Tenant, || Box::new(Price) as Box<dyn fmt::Display>);
    assert_eq!(price.to_string(), "1"); // error: Tenant
}

#[test]
fn a_boxed_display_is_printed_inside() {
    let price: Box<dyn fmt::Display> = Box::new(Price);
    assert_eq!(sync_scope(Tenant, || format!("{price}")), "1");
}

#[test]
#[should_panic = "missing context"]
fn a_finding_is_accepted_with_a_reason() {
    // context-check: allow(Tenant): this test is about the panic
    tenant();
}

#[test]
#[should_panic = "missing context"]
fn accepting_one_line_leaves_the_others() {
    tenant(); // context-check: allow(Tenant): the first is known
    // context-check: allow(User): another type // warning: User
    // context-check: allow(Tenant) // warning: Tenant
    tenant(); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn a_macro_is_reported_where_it_is_used() {
    macro_rules! log {
        () => {
            tenant()
        };
    }
    sync_scope(Tenant, || log!());
    log!(); // error: Tenant
}
