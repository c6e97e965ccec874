//! `GET /orders` and `POST /orders`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;

use crate::Result;
use crate::checkout::{Checkout, Order};

pub async fn list(State(checkout): State<Arc<Checkout>>) -> Result<Json<Vec<String>>> {
    Ok(Json(checkout.orders.items().await?))
}

pub async fn place(
    State(checkout): State<Arc<Checkout>>,
    Json(order): Json<Order>,
) -> Result<StatusCode> {
    checkout.place(&order).await?;
    Ok(StatusCode::CREATED)
}
