//! A transaction for each request and job. This is all the glue there is.

use context_runtime::OwnedGuard;
use context_tower::Transactions;
use sqlx::{Any, AnyPool, Executor, Transaction};

use crate::Result;
use crate::auth::Tenant;

pub type Tx = Transaction<'static, Any>;

pub fn transactions(pool: AnyPool) -> Transactions<Tx> {
    Transactions::new(async move || pool.begin().await, commit).tied_to::<Tenant>()
}

async fn commit(mut tx: Tx) -> sqlx::Result<()> {
    // After a failed statement PostgreSQL treats COMMIT as ROLLBACK, and sqlx reports success.
    tx.execute("SELECT 1").await?;
    tx.commit().await
}

pub async fn savepoint<T>(step: impl Future<Output = Result<T>>) -> Result<T> {
    let execute = async |mut tx: OwnedGuard<Tx>, sql: String| tx.execute(&*sql).await;
    context_tower::savepoint(execute, step).await
}
