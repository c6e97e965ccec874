//! A shop's orders. Each request has a user, a tenant, a deadline and a transaction, and no function
//! between a handler and a leaf mentions any of them.

pub mod audit;
mod auth;
mod checkout;
pub mod database;
mod error;
mod handlers;
mod loyalty;
pub mod payments;
mod repositories;
mod transaction;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use context_tower::{ContextLayer, DeadlineLayer};
use sqlx::AnyPool;

use self::auth::{Tenant, User};
use self::checkout::Checkout;
pub use self::error::{Error, Result};
use self::repositories::Sql;

pub fn app(
    pool: AnyPool,
    payments: Arc<dyn payments::Payments>,
    audit: audit::Queue,
    timeout: Duration,
) -> Router {
    let transactions = transaction::transactions(pool.clone());
    let loyalty = loyalty::Queue::start(transactions.clone());
    let checkout =
        Checkout { orders: Arc::new(Sql), coupons: Arc::new(Sql), payments, audit, loyalty };
    Router::new()
        .route("/orders", get(handlers::list).post(handlers::place))
        .with_state(Arc::new(checkout))
        .layer(transactions)
        .layer(ContextLayer::new(Tenant::of_user))
        .layer(ContextLayer::extract::<User, _>(pool))
        .layer(DeadlineLayer::new(timeout))
        .layer(ContextLayer::request_id())
}
