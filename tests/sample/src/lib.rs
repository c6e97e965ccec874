//! An order service that uses each form of the attributes once.
#![forbid(unsafe_code)]
#![warn(missing_docs, clippy::pedantic)]

use std::sync::Arc;

use ambient::{context, default_context, entry_context, with_context};

/// The request being served.
#[derive(Debug)]
pub struct Request(pub u64);

/// Whose data it is.
#[derive(Debug)]
pub struct Tenant(pub &'static str);

/// How many orders to show.
#[derive(Debug)]
pub struct Limit(pub usize);

default_context!(Request, Tenant);

/// Where orders are kept.
#[with_context(crate = ambient, Tenant)]
#[async_trait::async_trait]
pub trait Orders: Send + Sync {
    /// The current tenant's orders.
    async fn list(&self) -> Vec<String>;
}

/// Three orders for every tenant.
#[derive(Debug)]
pub struct Fixed;

#[with_context(crate = ambient, Tenant)]
#[async_trait::async_trait]
impl Orders for Fixed {
    async fn list(&self) -> Vec<String> {
        (1..=3).map(|number| format!("{}-{number}", context!(Tenant).0)).collect()
    }
}

/// Serves one request.
#[entry_context(crate = ambient, init = Request(id), init = tenant, init = Limit(2))]
pub async fn handle(id: u64, tenant: Tenant, orders: Arc<dyn Orders>) -> String {
    page(&*orders).await
}

#[with_context(crate = ambient, ..)]
async fn page(orders: &dyn Orders, #[context] limit: &Limit) -> String {
    let shown = all(orders).await[..limit.0].join(",");
    std::thread::scope(|threads| threads.spawn(|| label(&shown)).join().unwrap_or_default())
}

#[with_context(crate = ambient)]
async fn all(orders: &dyn Orders) -> Vec<String> {
    orders.list().await
}

/// Puts the request's id before `text`.
#[with_context(crate = ambient)]
#[must_use]
pub fn label(text: &str, #[context] request: &Request, #[context] limit: Option<&Limit>) -> String {
    format!("[{}] {text}{}", request.0, if limit.is_some() { "..." } else { "" })
}

/// The tenant's orders, for callers with no attribute.
#[with_context(crate = ambient, Tenant, check = runtime)]
pub async fn count(orders: &dyn Orders) -> usize {
    orders.list().await.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_request_is_served_from_its_context() {
        let served = tokio::spawn(handle(7, Tenant("acme"), Arc::new(Fixed))).await;
        assert_eq!(served.unwrap(), "[7] acme-1,acme-2...");
        assert_eq!(ambient::scope(Tenant("acme"), count(&Fixed)).await, 3);
    }

    /// Only compiles with the check turned off.
    #[cfg(context_unchecked)]
    #[test]
    #[should_panic = "missing context `context_sample::Request` in `context_sample::label`"]
    fn without_the_check_a_miss_is_a_panic() {
        let _ = label("text");
    }
}
