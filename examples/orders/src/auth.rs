//! Who is asking. `User` is an ordinary axum extractor.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use context_runtime::{context, with_context};
use sqlx::AnyPool;

use crate::{Error, Result};

pub struct User {
    pub name: String,
    tenant: String,
}

pub struct Tenant(pub String);

impl FromRequestParts<AnyPool> for User {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, pool: &AnyPool) -> Result<Self> {
        let token = request.headers.get("x-token").and_then(|token| token.to_str().ok());
        let query = sqlx::query_as("SELECT name, tenant FROM users WHERE token = $1");
        let row = query.bind(token.ok_or(Error::NotSignedIn)?).fetch_optional(pool).await?;
        row.map(|(name, tenant)| Self { name, tenant }).ok_or(Error::NotSignedIn)
    }
}

impl Tenant {
    #[with_context(User)]
    pub fn of_user(_: &mut Parts) -> Self {
        Self(context!(User).tenant.clone())
    }
}
