#[with_context]
fn leaf(key: u32, #[context] tenant: &Tenant) -> u32 {
    tenant.0 + key
}

#[with_context(Tenant, check = runtime)]
async fn checked_on_entry(Job { id, .. }: Job) -> u32 {
    load(id).await
}

#[entry_context(init = Tenant(id))]
fn plain_entry(id: u32) -> u32 {
    leaf(1)
}

#[entry_context(isolate, init = Tenant(id), init = Hook::new(|| leaf(1)))]
async fn async_entry(id: u32, work: impl Future<Output = u32>) -> u32 {
    work.await
}
