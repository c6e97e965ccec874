//! The business logic, which knows nothing of the context.

use std::sync::Arc;

use serde::Deserialize;

use crate::payments::Payments;
use crate::repositories::{Coupons, Orders};
use crate::transaction::savepoint;
use crate::{Error, Result, audit, loyalty};

const PRICE: u32 = 100;
const PRICE_WITH_COUPON: u32 = 80;

#[derive(Deserialize)]
pub struct Order {
    item: String,
    card: String,
}

pub struct Checkout {
    pub orders: Arc<dyn Orders>,
    pub coupons: Arc<dyn Coupons>,
    pub payments: Arc<dyn Payments>,
    pub audit: audit::Queue,
    pub loyalty: loyalty::Queue,
}

impl Checkout {
    pub async fn place(&self, order: &Order) -> Result<()> {
        self.audit.record("asked");
        self.orders.insert(&order.item).await?;
        let price = match savepoint(self.use_coupon()).await {
            Ok(()) => PRICE_WITH_COUPON,
            Err(Error::NoCouponLeft) => PRICE,
            Err(other) => return Err(other),
        };
        self.audit.record_after_commit("ordered")?;
        self.loyalty.reward_after_commit()?;
        self.payments.charge(&order.card, price).await
    }

    async fn use_coupon(&self) -> Result<()> {
        self.audit.record_after_commit("used a coupon")?;
        if self.coupons.add(-1).await? < 0 { Err(Error::NoCouponLeft) } else { Ok(()) }
    }
}
