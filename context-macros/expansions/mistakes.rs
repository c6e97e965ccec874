#[entry_context(init, unknown)]
fn two_mistakes(#[context] tenant: &Tenant) -> u32 {
    tenant.0
}
