//! What a body did, and the coin that decides its branches. Both are shared by its threads.

use std::sync::Mutex;

use fastrand::Rng;

static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());
static COIN: Mutex<Rng> = Mutex::new(Rng::with_seed(0));

/// Runs `body` and returns its log. The same `input` takes the same branches.
pub fn logged(input: u64, body: impl FnOnce()) -> Vec<String> {
    COIN.lock().unwrap().seed(input);
    body();
    std::mem::take(&mut LOG.lock().unwrap())
}

pub fn log(line: String) {
    LOG.lock().unwrap().push(line);
}

pub fn note(value: u32) {
    log(format!("note {value}"));
}

/// True one time in three, so that a body often gets past its early exits.
pub fn flip() -> bool {
    COIN.lock().unwrap().u32(..3) == 0
}

pub fn maybe<T>(value: T) -> Option<T> {
    (!flip()).then_some(value)
}

pub fn attempt(value: u32) -> Result<u32, u32> {
    maybe(value).ok_or(value)
}
