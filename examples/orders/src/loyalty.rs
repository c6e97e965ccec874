//! A job that follows each order. It has a transaction of its own, and the requests' repositories.

use context_runtime::{Envelope, Owned, with_context};
use context_tower::Transactions;
use tokio::sync::mpsc;

use crate::Result;
use crate::repositories::{Coupons, Sql};
use crate::transaction::Tx;

const CAPACITY: usize = 10_000;
const ORDERS_FOR_A_COUPON: i64 = 3;

#[derive(Clone)]
pub struct Queue(mpsc::Sender<Envelope<()>>);

impl Queue {
    pub fn start(transactions: Transactions<Tx>) -> Self {
        let (queue, mut jobs) = mpsc::channel::<Envelope<()>>(CAPACITY);
        tokio::spawn(async move {
            while let Some(job) = jobs.recv().await {
                if let Err(error) = job.open_async(|()| transactions.run(reward())).await {
                    eprintln!("can't reward an order: {error:?}");
                }
            }
        });
        Self(queue)
    }

    #[with_context]
    pub fn reward_after_commit(&self, #[context] tx: &Owned<Tx>) -> Result<()> {
        let queue = self.0.clone();
        Ok(tx.after_commit(async move {
            let _closed_at_shutdown = queue.send(Envelope::new(())).await;
        })?)
    }
}

async fn reward() -> Result<()> {
    if Sql.add_stamp().await? % ORDERS_FOR_A_COUPON == 0 {
        Sql.add(1).await?;
    }
    Ok(())
}
