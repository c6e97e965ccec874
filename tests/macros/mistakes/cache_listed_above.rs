// error: `Tenant` is not in the cache key
struct Tenant(u64);

#[context_runtime::with_context(Tenant)]
#[cached::macros::cached]
fn setting(key: u64) -> u64 {
    context_runtime::context!(Tenant).0 + key
}
