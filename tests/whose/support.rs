//! The tenant, ways to read it, and entries that install it.

use std::time::Duration;

use context_runtime::{entry_context, try_get, with_context};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::runtime::{Builder, Runtime};

pub struct Tenant(pub u32);

pub struct Admin;

pub fn is_admin() -> bool {
    try_get::<Admin>().is_some()
}

/// From code with no attribute.
pub fn peek() -> Option<u32> {
    try_get::<Tenant>().map(|tenant| tenant.0)
}

#[with_context]
pub fn tenant(#[context] tenant: &Tenant) -> u32 {
    tenant.0
}

/// Reads before and after a suspension, and the two must agree.
#[with_context(Tenant)]
pub async fn query() -> u32 {
    let before = tenant();
    context_tests::suspend().await;
    assert_eq!(tenant(), before);
    before
}

#[entry_context(init = Tenant(id))]
pub fn run_as<R>(id: u32, work: impl FnOnce() -> R) -> R {
    work()
}

#[entry_context(init = Tenant(id))]
pub async fn await_as<F: Future>(id: u32, work: F) -> F::Output {
    work.await
}

#[entry_context(init = Tenant(id))]
pub async fn task_as<T: Send + 'static>(
    id: u32,
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    tokio::spawn(work).await.unwrap()
}

/// Runs another job of the pool in the middle of its scope.
#[entry_context(init = Tenant(id))]
pub fn steal_as(id: u32) {
    rayon::yield_now();
}

pub fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Long enough for a pool's other threads to take some of the items.
pub fn pause() {
    std::thread::sleep(Duration::from_micros(100));
}

pub fn one_thread_runtime() -> Runtime {
    Builder::new_current_thread().build().unwrap()
}

/// It has no attribute, so it carries nothing along.
pub fn elsewhere<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|threads| threads.spawn(work).join().unwrap())
}
