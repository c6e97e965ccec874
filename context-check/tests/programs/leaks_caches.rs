//! Caches whose keys lack the tenant, and the maps that only look like them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock, Mutex, RwLock};

use context_runtime::{context, entry_context, scope, with_context};
use dashmap::DashMap;

use crate::tenants::{LEAKED, TENANTS, Tenant, answers, load, name};

type Map<K, V = String> = Mutex<HashMap<K, V>>;

#[tokio::test]
async fn an_entry_in_a_static_map() {
    static NAMES: LazyLock<Map<u8>> = LazyLock::new(Map::default);
    fn get() -> String {
        NAMES.lock().unwrap().entry(1).or_insert_with(name).clone() // error: Tenant
    }
    assert_eq!(answers!(get()), LEAKED);
}

#[tokio::test]
async fn a_cache_that_another_handler_fills() {
    static NAMES: LazyLock<Map<u8, Box<str>>> = LazyLock::new(Map::default);
    fn list() {
        NAMES.lock().unwrap().insert(1, name().into()); // warning: Tenant
    }
    fn get() -> Box<str> {
        let known = NAMES.lock().unwrap().get(&1).cloned();
        if let Some(known) = known {
            return known;
        }
        name().into()
    }
    let answers = answers!({
        let answer = get();
        list();
        answer.into_string()
    });
    assert_eq!(answers, LEAKED);
}

#[tokio::test]
async fn a_look_up_and_an_insert_in_helpers() {
    #[derive(Default)]
    struct Cache(RwLock<BTreeMap<String, Arc<String>>>);
    impl Cache {
        fn get(&self, key: &str) -> Option<Arc<String>> {
            self.0.read().unwrap().get(key).cloned()
        }
        fn put(&self, key: &str, value: Arc<String>) {
            self.0.write().unwrap().insert(key.to_owned(), value); // error: Tenant
        }
    }
    async fn get(cache: &Cache) -> Result<Arc<String>, ()> {
        match cache.get("name") {
            Some(known) => Ok(known),
            None => {
                let loaded = Arc::new(async { Ok(load().await) }.await?);
                cache.put("name", loaded.clone());
                Ok(loaded)
            }
        }
    }
    let cache = Cache::default();
    assert_eq!(answers!(get(&cache).await.unwrap().to_string()), LEAKED);
}

#[tokio::test]
async fn a_key_that_is_tested_first() {
    async fn get(names: &tokio::sync::Mutex<HashMap<u16, String>>) -> String {
        let mut names = names.lock().await;
        let is_known = names.contains_key(&1);
        if !is_known {
            names.insert(1, load().await); // error: Tenant
        }
        names[&1].clone()
    }
    let names = Arc::default();
    assert_eq!(answers!(get(&names).await), LEAKED);
}

#[tokio::test]
async fn a_vacant_entry() {
    fn get(names: &Map<u32>) -> String {
        match names.lock().unwrap().entry(1) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(name()).clone(), // error: Tenant
        }
    }
    let names = Arc::default();
    assert_eq!(answers!(get(&names)), LEAKED);
}

#[tokio::test]
async fn a_dashmap_entry() {
    fn by_entry(names: &DashMap<u8, String>) -> String {
        names.entry(1).or_insert_with(name).clone() // error: Tenant
    }
    let names = Arc::new(DashMap::new());
    assert_eq!(answers!(by_entry(&names)), LEAKED);
}

#[tokio::test]
async fn a_dashmap_insert() {
    fn by_insert(names: &DashMap<u8, String>) -> String {
        if let Some(known) = names.get(&2) {
            return known.clone();
        }
        let made = name();
        names.insert(2, made.clone()); // error: Tenant
        made
    }
    let names = Arc::new(DashMap::new());
    assert_eq!(answers!(by_insert(&names)), LEAKED);
}

#[tokio::test]
async fn moka() {
    type Cache = moka::future::Cache<&'static str, String>;
    async fn by_insert(names: Cache) -> String {
        if let Some(known) = names.get("b").await {
            return known;
        }
        let loaded = load().await;
        names.insert("b", loaded.clone()).await; // error: Tenant
        loaded
    }
    let names = Cache::builder().max_capacity(8).build();
    assert_eq!(answers!(names.get_with("a", load()).await), LEAKED); // error: Tenant
    assert_eq!(answers!(by_insert(names.clone()).await), LEAKED);
}

#[tokio::test]
async fn moka_with_work_that_can_fail() {
    async fn get(names: &moka::future::Cache<u16, String>) -> String {
        names.try_get_with(1, async { Ok::<_, ()>(name()) }).await.unwrap() // error: Tenant
    }
    let names = moka::future::Cache::new(8);
    assert_eq!(answers!(get(&names).await), LEAKED);
}

#[tokio::test]
async fn cached() {
    #[cached::macros::cached] // error: Tenant
    fn get(id: u8) -> String {
        name().repeat(id.into())
    }
    assert_eq!(answers!(get(1)), LEAKED);
}

#[tokio::test]
async fn a_key_from_another_value_of_the_request() {
    struct User(usize);
    #[with_context(check = runtime)]
    fn get(names: &Map<usize>, #[context] user: &User) -> String {
        names.lock().unwrap().entry(user.0).or_insert_with(name).clone() // warning: Tenant
    }
    let names = Arc::default();
    for (id, tenant) in TENANTS.into_iter().enumerate() {
        assert_eq!(scope(User(id), scope(Tenant(tenant), async { get(&names) })).await, tenant);
    }
}

#[tokio::test]
async fn advice_put_the_tenant_in_the_key() {
    #[cached::macros::cached]
    fn memoised(_tenant: String) -> String {
        name()
    }
    let (map, dash) = (Arc::new(Map::default()), Arc::new(DashMap::new()));
    let moka = moka::future::Cache::new(8);
    assert_eq!(
        answers!(map.lock().unwrap().entry((1, name())).or_insert_with(name).clone()),
        TENANTS
    );
    assert_eq!(answers!(dash.entry(format!("{}/1", name())).or_insert_with(name).clone()), TENANTS);
    assert_eq!(answers!(moka.get_with((name(), 1), load()).await), TENANTS);
    assert_eq!(answers!(memoised(name())), TENANTS);
}

#[tokio::test]
async fn advice_keep_the_cache_in_the_request() {
    fn get(names: &Map<i8>) -> String {
        names.lock().unwrap().entry(1).or_insert_with(name).clone()
    }
    assert_eq!(answers!(get(&Map::default())), TENANTS);
    assert_eq!(answers!(moka::future::Cache::new(8).get_with(1, load()).await), TENANTS);
}

#[tokio::test]
async fn keys_that_tell_tenants_apart_indirectly() {
    #[with_context(Tenant, check = runtime)]
    fn hashed() -> u64 {
        let mut hasher = DefaultHasher::new();
        context!(Tenant).0.hash(&mut hasher);
        hasher.finish()
    }
    fn numbered() -> u64 {
        if name() == "acme" { 1 } else { 2 }
    }
    fn nested(names: &Map<String, HashMap<u8, String>>) -> String {
        names.lock().unwrap().entry(name()).or_default().entry(1).or_insert_with(name).clone()
    }
    let (names, maps) = (Arc::new(Map::default()), Arc::default());
    assert_eq!(
        answers!(names.lock().unwrap().entry(hashed()).or_insert_with(name).clone()),
        TENANTS
    );
    assert_eq!(
        answers!(names.lock().unwrap().entry(numbered()).or_insert_with(name).clone()),
        TENANTS
    );
    assert_eq!(answers!(nested(&maps)), TENANTS);
}

#[tokio::test]
async fn a_key_from_what_the_value_is_made_of() {
    #[entry_context(init = Tenant(tenant))]
    async fn handler(names: Arc<Map<&'static str>>, tenant: &'static str) -> String {
        names.lock().unwrap().entry(tenant).or_insert_with(name).clone()
    }
    #[entry_context(init = Tenant(tenant))]
    fn plain(names: &Map<&'static str>, tenant: &'static str) -> String {
        names.lock().unwrap().entry(tenant).or_insert_with(name).clone()
    }
    let names = Arc::new(Map::default());
    for tenant in TENANTS {
        assert_eq!(handler(names.clone(), tenant).await, tenant);
        assert_eq!(plain(&names, tenant), tenant);
        let get = async { names.lock().unwrap().entry(tenant).or_insert_with(name).clone() };
        assert_eq!(scope(Tenant(tenant), get).await, tenant);
    }
}

#[tokio::test]
async fn a_store_whose_rows_name_their_tenant() {
    #[derive(Clone)]
    struct Row(String);
    fn create(rows: &Map<usize, Row>, id: usize) -> Result<Row, ()> {
        let mut rows = rows.lock().unwrap();
        if rows.get(&id).is_some() {
            return Err(());
        }
        let row = Row(name());
        rows.insert(id, row.clone());
        Ok(row)
    }
    fn replace(rows: &Map<usize, Row>, id: usize) -> Result<Row, ()> {
        let mut rows = rows.lock().unwrap();
        rows.get(&id).ok_or(())?;
        let row = Row(name());
        rows.insert(id, row.clone());
        Ok(row)
    }
    let rows = Arc::default();
    for (id, tenant) in TENANTS.into_iter().enumerate() {
        let both = async { create(&rows, id).and_then(|_| replace(&rows, id)) };
        assert_eq!(scope(Tenant(tenant), both).await.unwrap().0, tenant);
    }
}

#[tokio::test]
async fn a_hit_that_is_checked_against_the_tenant() {
    struct Owned(String);
    fn get(rows: &Map<u8, Owned>) -> String {
        let mut rows = rows.lock().unwrap();
        if let Some(row) = rows.get(&1).filter(|row| row.0 == name()) {
            return row.0.clone();
        }
        rows.insert(1, Owned(name()));
        name()
    }
    let rows = Arc::default();
    assert_eq!(answers!(get(&rows)), TENANTS);
}

#[tokio::test]
async fn a_cache_of_common_data_beside_a_log_of_tenants() {
    #[derive(Default)]
    struct App {
        seen: Mutex<Vec<String>>,
        suffixes: Map<i16>,
    }
    async fn suffix(app: &App) -> String {
        app.seen.lock().unwrap().push(name());
        tokio::task::yield_now().await;
        String::new()
    }
    async fn get(app: &App) -> String {
        let own = load().await;
        if let Some(known) = app.suffixes.lock().unwrap().get(&1) {
            return own + known;
        }
        let loaded = suffix(app).await;
        app.suffixes.lock().unwrap().insert(1, loaded.clone());
        own + &loaded
    }
    let (shared, on_stack) = (Arc::new(App::default()), App::default());
    assert_eq!(answers!(get(&shared).await), TENANTS);
    assert_eq!(answers!(get(&on_stack).await), TENANTS);
}
