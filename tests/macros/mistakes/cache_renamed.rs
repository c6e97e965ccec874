// error: is not in the cache key
use context_runtime::with_context;

struct Tenant(u8);

use cached::macros::cached as remember;

#[with_context]
#[remember]
fn load(key: u8, #[context] tenant: &Tenant) -> u8 {
    tenant.0 + key
}
