#[with_context(Tenant, check = runtime)]
fn opaque() -> impl Future<Output = u32> {
    decode()
}

#[entry_context(init = Tenant(1))]
fn boxed() -> Reply {
    Box::pin(decode())
}

#[with_context(Tenant, check = runtime)]
fn pointer() -> fn(&str) -> &str {
    |text| text.trim()
}
