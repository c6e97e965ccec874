//! Serves on `PORT`, from `DATABASE_URL` or else from a SQLite file in the temporary folder.

use std::env;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use orders::{audit, database, payments};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let url = env::var("DATABASE_URL");
    let url =
        url.unwrap_or_else(|_| database::sqlite_url(&env::temp_dir().join("orders-shop.sqlite")));
    let audit = audit::Queue::start(Arc::new(audit::Print));
    let pool = database::open(&url).await?;
    let app = orders::app(pool, Arc::new(payments::Trusting), audit, Duration::from_secs(30));

    let port = env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}
