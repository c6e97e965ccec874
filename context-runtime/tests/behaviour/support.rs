//! Context types and probes that the tests share.

use std::future::{poll_fn, Future};
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use context_runtime::{entry_context, try_get, with_context, Snapshot};

#[derive(Debug, PartialEq)]
pub struct Tenant(pub u32);

#[derive(Debug, PartialEq)]
pub struct User(pub &'static str);

pub fn tenant() -> Option<u32> {
    try_get::<Tenant>().map(|tenant| tenant.0)
}

pub fn user() -> Option<&'static str> {
    try_get::<User>().map(|user| user.0)
}

pub fn only_tenant(id: u32) -> Snapshot {
    Snapshot::empty().with(Tenant(id))
}

/// Has no attribute, so it sees whatever polls it.
pub async fn plain_tenant() -> Option<u32> {
    suspend().await;
    tenant()
}

/// Reads once as a parameter, and again after a suspension.
#[with_context]
pub async fn carried_tenant(#[context] at_start: Option<&Tenant>) -> Option<u32> {
    suspend().await;
    assert_eq!(at_start.map(|tenant| tenant.0), tenant());
    tenant()
}

#[entry_context(init = Tenant(id))]
pub fn call_as<R>(id: u32, work: impl FnOnce() -> R) -> R {
    work()
}

#[entry_context(init = Tenant(id))]
pub async fn await_as<F: Future>(id: u32, work: F) -> F::Output {
    work.await
}

/// Is pending once, on any executor.
pub async fn suspend() {
    let mut resumed = false;
    poll_fn(|cx| {
        if std::mem::replace(&mut resumed, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

pub async fn sleep() {
    tokio::time::sleep(Duration::from_millis(1)).await;
}

pub fn poll_once<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Runs a future that waits for nothing outside itself.
pub fn finish<F: Future>(future: F) -> F::Output {
    let mut future = std::pin::pin!(future);
    let output = (0..10_000).find_map(|_| match poll_once(future.as_mut()) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    });
    output.expect("the future is stuck")
}

pub fn on_a_new_thread<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|threads| threads.spawn(work).join().unwrap())
}

/// Panics without the hook's message and backtrace.
pub fn fail(message: &str) -> ! {
    resume_unwind(Box::new(message.to_owned()))
}

pub fn panic_message<R>(work: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(work)).err().expect("it should have panicked");
    match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().expect("a message").to_string(),
    }
}

/// Counts the values that it has made and that are not yet dropped.
#[derive(Clone, Default)]
pub struct Census(Arc<AtomicUsize>);

impl Census {
    pub fn value<const TYPE: usize>(&self, id: u32) -> Counted<TYPE> {
        self.0.fetch_add(1, SeqCst);
        Counted { id: Box::new(id), census: self.clone() }
    }

    pub fn alive(&self) -> usize {
        self.0.load(SeqCst)
    }
}

/// Each `TYPE` is a context type of its own.
pub struct Counted<const TYPE: usize = 0> {
    /// Boxed, so that a memory checker sees a late read or a second drop.
    pub id: Box<u32>,
    census: Census,
}

impl<const TYPE: usize> Drop for Counted<TYPE> {
    fn drop(&mut self) {
        self.census.0.fetch_sub(1, SeqCst);
    }
}

pub fn counted<const TYPE: usize>() -> Option<u32> {
    try_get::<Counted<TYPE>>().map(|value| *value.id)
}

pub struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// The tenants that were current at chosen moments.
#[derive(Clone, Default)]
pub struct Sightings(Arc<Mutex<Vec<Option<u32>>>>);

impl Sightings {
    pub fn record(&self) {
        self.0.lock().unwrap().push(tenant());
    }

    pub fn on_drop(&self) -> impl Send + Sync + 'static {
        let sightings = self.clone();
        OnDrop(move || sightings.record())
    }

    pub fn take(&self) -> Vec<Option<u32>> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// Owns `value`, and never completes.
pub async fn hold<T>(value: T) {
    let _value = value;
    std::future::pending::<()>().await;
}
