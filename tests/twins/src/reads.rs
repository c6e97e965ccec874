//! Which tenant each read saw. Requests run one at a time, so whose read it was is known.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use context_runtime::try_get;

use crate::Tenant;

static READS: Mutex<Vec<Read>> = Mutex::new(Vec::new());
static OTHER: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy, Debug)]
pub enum Owner {
    Request,
    /// A scope inside the request, with this tenant.
    Scope(u32),
}

impl Owner {
    pub fn tenant(self, request: u32) -> u32 {
        match self {
            Self::Request => request,
            Self::Scope(tenant) => tenant,
        }
    }
}

#[derive(Debug)]
pub struct Read {
    pub number: usize,
    pub tenant: Option<u32>,
}

/// Runs a request and returns its reads. Foreign helpers run their work as tenant `other`.
pub fn recorded(other: u32, request: impl FnOnce()) -> Vec<Read> {
    OTHER.store(other, Ordering::SeqCst);
    request();
    std::mem::take(&mut READS.lock().unwrap())
}

pub(crate) fn other_tenant() -> u32 {
    OTHER.load(Ordering::SeqCst)
}

pub fn record(number: usize) {
    let tenant = try_get::<Tenant>().map(|tenant| tenant.0);
    READS.lock().unwrap().push(Read { number, tenant });
}

pub use record as stray;

/// Futures with no attribute. Two are named like methods whose result type is inferred.
pub mod plain {
    pub use self::{decode as collect, decode as parse};

    pub async fn decode(number: usize) {
        tokio::task::yield_now().await;
        super::stray(number);
    }
}
