//! The leaves that run SQL, each for the current tenant and in the current transaction.

use async_trait::async_trait;
use context_runtime::{Owned, context, with_context};

use crate::Result;
use crate::auth::{Tenant, User};
use crate::transaction::Tx;

#[async_trait]
pub trait Orders: Send + Sync {
    async fn insert(&self, item: &str) -> Result<()>;
    async fn items(&self) -> Result<Vec<String>>;
}

#[async_trait]
pub trait Coupons: Send + Sync {
    /// Returns how many are left, which may be fewer than none.
    async fn add(&self, coupons: i64) -> Result<i64>;
    /// Stamps the loyalty card, and returns how many stamps it has.
    async fn add_stamp(&self) -> Result<i64>;
}

pub struct Sql;

#[with_context(Tenant, Owned<Tx>)]
#[async_trait]
impl Orders for Sql {
    #[with_context(User)]
    async fn insert(&self, item: &str) -> Result<()> {
        let (tenant, user) = (context!(Tenant), context!(User));
        let query = sqlx::query("INSERT INTO orders VALUES ($1, $2, $3)");
        let mut tx = context!(Owned<Tx>).lock().await?;
        query.bind(&tenant.0).bind(&user.name).bind(item).execute(&mut **tx).await?;
        Ok(())
    }

    async fn items(&self, #[context] tenant: &Tenant) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT item FROM orders WHERE tenant = $1 ORDER BY item");
        let mut tx = context!(Owned<Tx>).lock().await?;
        Ok(query.bind(&tenant.0).fetch_all(&mut **tx).await?)
    }
}

#[with_context(Tenant, Owned<Tx>)]
#[async_trait]
impl Coupons for Sql {
    async fn add(&self, coupons: i64, #[context] tenant: &Tenant) -> Result<i64> {
        let sql = "UPDATE coupons SET unused = unused + $2 WHERE tenant = $1 RETURNING unused";
        let mut tx = context!(Owned<Tx>).lock().await?;
        Ok(sqlx::query_scalar(sql).bind(&tenant.0).bind(coupons).fetch_one(&mut **tx).await?)
    }

    async fn add_stamp(&self, #[context] tenant: &Tenant) -> Result<i64> {
        let sql = "UPDATE coupons SET stamps = stamps + 1 WHERE tenant = $1 RETURNING stamps";
        let mut tx = context!(Owned<Tx>).lock().await?;
        Ok(sqlx::query_scalar(sql).bind(&tenant.0).fetch_one(&mut **tx).await?)
    }
}
