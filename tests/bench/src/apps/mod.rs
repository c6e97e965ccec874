//! One service, written twice. It has a request id, a tenant and a user, and logs three JSON lines
//! with all three on each.

pub mod ours;
pub mod parts;
pub mod usual;

use axum::http::HeaderMap;

#[derive(Clone)]
pub struct Tenant(String);

#[derive(Clone)]
pub struct User(u64);

impl Tenant {
    fn of(headers: &HeaderMap) -> Self {
        Self(headers["x-tenant"].to_str().unwrap().to_owned())
    }
}

impl User {
    fn of(headers: &HeaderMap) -> Self {
        Self(headers["x-user"].to_str().unwrap().parse().unwrap())
    }
}
