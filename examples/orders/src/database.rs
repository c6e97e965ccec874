//! The pool, and tables that SQLite and PostgreSQL both accept.

use std::path::Path;

use sqlx::any::AnyPoolOptions;
use sqlx::{AnyPool, Executor};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS users (token TEXT PRIMARY KEY, name TEXT NOT NULL, tenant TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS orders (tenant TEXT NOT NULL, buyer TEXT NOT NULL, item TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS coupons (tenant TEXT PRIMARY KEY, unused BIGINT NOT NULL, stamps BIGINT NOT NULL);
    INSERT INTO users VALUES ('ada', 'Ada', 'acme'), ('bo', 'Bo', 'globex') ON CONFLICT DO NOTHING;
    INSERT INTO coupons VALUES ('acme', 1, 0), ('globex', 1, 0) ON CONFLICT DO NOTHING;
";

pub fn sqlite_url(file: &Path) -> String {
    format!("sqlite://{}?mode=rwc", file.display())
}

pub async fn open(url: &str) -> sqlx::Result<AnyPool> {
    sqlx::any::install_default_drivers();
    // SQLite has one writer at a time.
    let connections = if url.starts_with("sqlite:") { 1 } else { 10 };
    let pool = AnyPoolOptions::new().max_connections(connections).connect(url).await?;
    pool.execute(SCHEMA).await?;
    Ok(pool)
}
