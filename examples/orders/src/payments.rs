//! The card provider.

use async_trait::async_trait;
use context_runtime::{Deadline, with_context};

use crate::{Error, Result};

#[async_trait]
pub trait Payments: Send + Sync {
    async fn charge(&self, card: &str, cents: u32) -> Result<()>;
}

/// Accepts any card whose number is all digits.
#[derive(Debug)]
pub struct Trusting;

#[with_context(Deadline)]
#[async_trait]
impl Payments for Trusting {
    async fn charge(&self, card: &str, cents: u32, #[context] deadline: &Deadline) -> Result<()> {
        println!("charging {cents} cents, with {:.0?} to do it in", deadline.remaining());
        let is_number = !card.is_empty() && card.bytes().all(|byte| byte.is_ascii_digit());
        if is_number { Ok(()) } else { Err(Error::Declined) }
    }
}
