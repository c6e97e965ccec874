//! Two tenants, for the programs about leaks. Each program asks as one and then as the other.

use context_runtime::with_context;

pub struct Tenant(pub &'static str);

pub const TENANTS: [&str; 2] = ["acme", "globex"];

/// What the two are told if the first one's value leaks.
pub const LEAKED: [&str; 2] = ["acme", "acme"];

#[with_context(check = runtime)]
pub fn name(#[context] tenant: &Tenant) -> String {
    tenant.0.to_owned()
}

pub async fn load() -> String {
    tokio::task::yield_now().await;
    name()
}

/// The answers of an expression that is run for each tenant in turn.
macro_rules! answers {
    ($answer:expr) => {{
        let mut answers = Vec::new();
        for tenant in crate::tenants::TENANTS {
            let tenant = crate::tenants::Tenant(tenant);
            answers.push(context_runtime::scope(tenant, async { $answer }).await);
        }
        answers
    }};
}

pub(crate) use answers;
