// error: `check = runtime` and run `cargo context check`
use context_runtime::with_context;

struct Tenant(u8);

#[with_context]
#[bon::builder]
fn load(key: u8, #[context] tenant: &Tenant) -> u8 {
    tenant.0 + key
}
