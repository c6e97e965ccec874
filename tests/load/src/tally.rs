//! What is counted and measured during a load.

use std::alloc::System;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use context_runtime::try_get;
use smol::future::yield_now;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

static READS: AtomicU64 = AtomicU64::new(0);
static WRONG_READS: AtomicU64 = AtomicU64::new(0);
static ALIVE: AtomicU64 = AtomicU64::new(0);
pub static ABORTS: AtomicU64 = AtomicU64::new(0);
pub static PANICS: AtomicU64 = AtomicU64::new(0);

/// A context value that is counted while it lives. Each `TYPE` is a context type of its own.
pub struct Counted<const TYPE: u8>(pub u64);

impl<const TYPE: u8> Counted<TYPE> {
    pub fn new(id: u64) -> Self {
        ALIVE.fetch_add(1, Relaxed);
        Self(id)
    }

    pub fn expect(id: Option<u64>) {
        record_read(try_get::<Self>().map(|value| value.0) == id);
    }
}

impl<const TYPE: u8> Drop for Counted<TYPE> {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
    }
}

pub fn record_read(is_right: bool) {
    READS.fetch_add(1, Relaxed);
    if !is_right {
        WRONG_READS.fetch_add(1, Relaxed);
    }
}

pub struct Tally {
    reads: u64,
    wrong_reads: u64,
    aborts: u64,
    panics: u64,
    alive: u64,
}

impl Tally {
    /// Gives detached and aborted tasks time to end.
    pub async fn take_when_idle() -> Self {
        let deadline = Instant::now() + Duration::from_secs(10);
        while ALIVE.load(Relaxed) != 0 && Instant::now() < deadline {
            yield_now().await;
        }
        let [reads, wrong_reads, aborts, panics] =
            [&READS, &WRONG_READS, &ABORTS, &PANICS].map(|count| count.swap(0, Relaxed));
        Self { reads, wrong_reads, aborts, panics, alive: ALIVE.load(Relaxed) }
    }

    pub fn is_clean(&self) -> bool {
        self.reads > 0 && self.wrong_reads == 0 && self.alive == 0
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { reads, wrong_reads, aborts, panics, alive } = self;
        write!(f, "{reads} reads, {wrong_reads} wrong, ")?;
        write!(f, "{aborts} aborts, {panics} panics, {alive} alive")
    }
}

#[derive(Clone, Copy)]
pub struct Memory {
    pub heap_bytes: u64,
    /// Known only on Linux.
    peak_resident_kib: Option<u64>,
}

impl Memory {
    pub fn now() -> Self {
        let heap = ALLOCATOR.stats();
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        Self {
            heap_bytes: heap.bytes_allocated.saturating_sub(heap.bytes_deallocated) as u64,
            peak_resident_kib: peak.and_then(|peak| peak.split_whitespace().next()?.parse().ok()),
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "heap {} B", self.heap_bytes)?;
        self.peak_resident_kib.map_or(Ok(()), |peak| write!(f, ", peak resident {peak} KiB"))
    }
}
