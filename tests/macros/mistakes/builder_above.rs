// error: another macro took this `#[context]` parameter for an argument
use context_runtime::with_context;

struct Tenant(u8);

#[bon::builder]
#[with_context(Tenant, check = runtime)]
fn load(key: u8, #[context] tenant: &Tenant) -> u8 {
    tenant.0 + key
}
