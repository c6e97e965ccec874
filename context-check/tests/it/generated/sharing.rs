//! A program is a handler that gets its answer through some storage. It is run for two tenants, and
//! leaks if the second is told the first one's name. Each program has a tenant type of its own.

use fastrand::Rng;

/// Ways to compute the answer. Those without `name()` are right for everyone.
const VALUES: &[&str] = &[
    "name()",
    "format!(\"table of {}\", name())",
    "{ let mut text = String::new(); text.push_str(&name()); text }",
    "(0..1).map(|_| name()).collect::<Vec<_>>().join(\",\")",
    "call(|| Some(name())).unwrap_or_default().to_lowercase()",
    "{ let work: Box<dyn Fn() -> String> = Box::new(name); work() }",
    "String::from(\"common\")",
    "{ eprintln!(\"for {}\", name()); String::new() }",
];

const KEYS: &[&str] = &[
    "String::from(\"all\")",
    "format!(\"{id}\")",
    "id.to_string()",
    "format!(\"{}/{id}\", name())",
    "try_get::<WANTED>().unwrap().0.to_owned()",
];

/// The type of the storage, and the body of `async fn get(storage: &Storage, id: u8) -> String`.
const USES: &[(&str, &str)] = &[
    ("OnceLock<Row>", "storage.get_or_init(|| Row(VALUE)).0.clone()"),
    ("tokio::sync::OnceCell<Row>", "storage.get_or_init(|| async { Row(VALUE) }).await.0.clone()"),
    ("Mutex<Option<Row>>", "storage.lock().unwrap().get_or_insert_with(|| Row(VALUE)).0.clone()"),
    (
        "Mutex<Option<Row>>",
        "let mut slot = storage.lock().unwrap(); if slot.is_none() { *slot = Some(Row(VALUE)) } slot.as_ref().unwrap().0.clone()",
    ),
    ("Mutex<Option<Row>>", "let mut slot = storage.lock().unwrap(); *slot = Some(Row(VALUE)); slot.as_ref().unwrap().0.clone()"),
    ("Mutex<HashMap<String, Row>>", "storage.lock().unwrap().entry(KEY).or_insert_with(|| Row(VALUE)).0.clone()"),
    ("Mutex<BTreeMap<String, Row>>", "storage.lock().unwrap().entry(KEY).or_insert(Row(VALUE)).0.clone()"),
    (
        "RwLock<HashMap<String, Row>>",
        "let key = KEY; if let Some(row) = storage.read().unwrap().get(&key) { return row.0.clone() }
         let made = VALUE; storage.write().unwrap().insert(key, Row(made.clone())); made",
    ),
    (
        "tokio::sync::Mutex<HashMap<String, Row>>",
        "let (key, mut rows) = (KEY, storage.lock().await);
         if !rows.contains_key(&key) { rows.insert(key.clone(), Row(async { VALUE }.await)); } rows[&key].0.clone()",
    ),
    (
        "Mutex<HashMap<String, Row>>",
        "let mut rows = storage.lock().unwrap(); rows.insert(KEY, Row(VALUE)); rows[&KEY].0.clone()",
    ),
    ("OnceLock<Queue<Row>>", "ask(storage.get_or_init(|| worker(|| Row(VALUE)))).await.0"),
    (
        "Mutex<HashMap<String, Queue<Row>>>",
        "let queue = storage.lock().unwrap().entry(KEY).or_insert_with(|| worker(|| Row(VALUE))).clone(); ask(&queue).await.0",
    ),
];

/// What is made before the requests, and how each gets its `&Storage` from `before`.
const PLACES: &[(&str, &str)] = &[
    ("()", "{ static STORAGE: LazyLock<Storage> = LazyLock::new(Storage::default); &*STORAGE }"),
    ("Arc::new(Storage::default())", "&*before"),
    ("Arc::new((7, Storage::default()))", "&before.1"),
    ("Storage::default()", "&before"),
    ("Box::new(Storage::default())", "&*before"),
    ("()", "&Storage::default()"),
    ("()", "&*Arc::new(Storage::default())"),
];

/// Ways to ask as `tenant`.
const REQUESTS: &[&str] = &[
    "scope(WANTED(tenant), async { get(STORAGE_OF, 1).await }).await",
    "handler(tenant, STORAGE_OF).await",
    "Snapshot::empty().with(WANTED(tenant)).bind(get(STORAGE_OF, 1)).await",
];

const TEMPLATE: &str = "
    use super::*;
    struct WANTED(&'static str);
    struct Row(String);
    type Storage = TYPE;
    #[with_context(check = runtime)]
    fn name(#[context] tenant: &WANTED) -> String { tenant.0.to_owned() }
    async fn get(storage: &Storage, id: u8) -> String { BODY }
    #[entry_context(init = WANTED(tenant))]
    async fn handler(tenant: &'static str, storage: &Storage) -> String { get(storage, 1).await }
    pub async fn start() {
        let before = BEFORE;
        for tenant in [\"acme\", \"globex\"] {
            let answer = REQUEST;
            if tenant == \"globex\" && answer.contains(\"acme\") { println!(\"WANTED\") }
        }
    }
";

pub const PRELUDE: &str = "
#![allow(warnings)]
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, RwLock};
use context_runtime::*;
use tokio::sync::{mpsc, oneshot};
type Queue<T> = mpsc::UnboundedSender<oneshot::Sender<T>>;
fn call<R>(work: impl FnOnce() -> R) -> R { work() }
fn worker<T: Send + 'static>(work: impl Fn() -> T + Send + 'static) -> Queue<T> {
    let (queue, mut jobs): (Queue<T>, _) = mpsc::unbounded_channel();
    spawn(async move { while let Some(reply) = jobs.recv().await { reply.send(work()).ok(); } });
    queue
}
async fn ask<T>(queue: &Queue<T>) -> T {
    let (reply, answer) = oneshot::channel();
    queue.send(reply).ok();
    answer.await.unwrap()
}
fn block_on(future: impl Future) { tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future); }
";

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let ((ty, body), (before, storage)) =
        (random.choice(USES).unwrap(), random.choice(PLACES).unwrap());
    let parts = [
        ("TYPE", *ty),
        ("BODY", body),
        ("BEFORE", before),
        ("REQUEST", random.choice(REQUESTS).unwrap()),
        ("STORAGE_OF", storage),
        ("VALUE", random.choice(VALUES).unwrap()),
        ("KEY", random.choice(KEYS).unwrap()),
        ("WANTED", &format!("Tenant{seed}")),
    ];
    let text =
        parts.iter().fold(TEMPLATE.to_owned(), |text, (name, part)| text.replace(name, part));
    format!("\nmod p{seed} {{{text}}}\n")
}
