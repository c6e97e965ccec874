//! Which tenant each read saw. Requests run one at a time, so whose read it was is known.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use context_runtime::try_get;

use crate::Tenant;

static READS: Mutex<Vec<Read>> = Mutex::new(Vec::new());
static OTHER: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    Annotated,
    Plain,
}

#[derive(Debug)]
pub struct Read {
    pub number: u32,
    pub reader: Reader,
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

pub fn record(number: u32, reader: Reader) {
    let tenant = try_get::<Tenant>().map(|tenant| tenant.0);
    READS.lock().unwrap().push(Read { number, reader, tenant });
}

pub fn stray(number: u32) {
    record(number, Reader::Plain);
}

/// Futures with no attribute. Two have the names of methods whose type is inferred.
pub mod plain {
    pub use self::{decode as collect, decode as parse};

    pub async fn decode(number: u32) {
        tokio::task::yield_now().await;
        super::stray(number);
    }
}
