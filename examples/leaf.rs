//! Only the handler and the leaves have attributes. The check moves to run time.

use context_runtime::{entry_context, with_context};

struct Tenant(&'static str);

#[tokio::main]
async fn main() {
    log("starting");
    handle("acme").await;
}

#[entry_context(init = Tenant(tenant))]
async fn handle(tenant: &'static str) {
    list_orders().await;
}

async fn list_orders() {
    log(&format!("reading {}", table("orders")));
}

/// Panics if there is no tenant.
#[with_context(check = runtime)]
fn table(name: &str, #[context] tenant: &Tenant) -> String {
    format!("{}.{name}", tenant.0)
}

/// Works with or without one.
#[with_context]
fn log(line: &str, #[context] tenant: Option<&Tenant>) {
    println!("[{}] {line}", tenant.map_or("N/A", |tenant| tenant.0));
}
