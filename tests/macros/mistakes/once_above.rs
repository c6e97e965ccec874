// error: gets into the cache key only by name
use context_runtime::with_context;

struct Tenant(u8);

#[cached::macros::once]
#[with_context]
fn load(key: u8, #[context] tenant: &Tenant) -> u8 {
    tenant.0 + key
}
