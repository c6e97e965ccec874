//! The leaves, in a crate of their own.

use context_runtime::with_context;

#[derive(Debug)]
pub struct Tenant;

#[derive(Debug)]
pub struct User;

#[with_context(T, check = runtime)]
pub fn read<T: Send + Sync + 'static>() -> u8 {
    1
}

#[with_context(check = runtime)]
pub fn tenant(#[context] _tenant: &Tenant) -> u8 {
    1
}

pub async fn load() -> u8 {
    tenant()
}

#[with_context(Tenant, check = runtime)]
pub async fn query() -> u8 {
    1
}
