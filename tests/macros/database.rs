//! `#[sqlx::test]`, which moves the body to a function or block of its own.

use context_runtime::{entry_context, with_context};
use context_tests::{Request, id_later};
use sqlx::SqlitePool;

#[with_context]
async fn one(#[context] pool: &SqlitePool) -> sqlx::Result<i32> {
    sqlx::query_scalar("select 1").fetch_one(pool).await
}

#[entry_context(init = pool, init = Request(1))]
#[sqlx::test]
async fn ours_above(pool: SqlitePool, #[context] request: &Request) -> sqlx::Result<()> {
    assert_eq!((one().await?, request.0), (1, 1));
    Ok(())
}

#[sqlx::test]
#[entry_context(init = pool, init = Request(1))]
async fn ours_below(pool: SqlitePool, #[context] request: &Request) -> sqlx::Result<()> {
    assert_eq!((one().await?, request.0), (1, 1));
    Ok(())
}

#[entry_context(init = Request(async { 1 }.await))]
#[sqlx::test]
async fn ours_above_without_arguments() {
    assert_eq!(id_later().await, 1);
}

#[sqlx::test]
#[entry_context(init = Request(async { 1 }.await))]
async fn ours_below_without_arguments() {
    assert_eq!(id_later().await, 1);
}
