//! `tokio::task_local!` holding an `Arc`: the peer to beat.

use std::sync::Arc;

use crate::drive::{self, Request, Suspend, complete, never_finish, repeat};

tokio::task_local! {
    static REQUEST: Arc<Request>;
}

fn within(work: impl FnOnce()) {
    REQUEST.sync_scope(Arc::new(Request::new()), work);
}

#[inline(never)]
fn read_id() -> u64 {
    REQUEST.with(|request| request.id)
}

#[inline(always)]
fn captured() -> Arc<Request> {
    REQUEST.get()
}

async fn leaf_future() -> u64 {
    let request = REQUEST.get();
    Suspend(1).await;
    request.id
}

drive::five_levels!(());
drive::cases_within_a_scope!();

pub fn capture_shared(times: u64) {
    let request = Arc::new(Request::new());
    drive::on_two_threads(|| REQUEST.sync_scope(request.clone(), || repeat(times, captured)));
}

fn scoped(future: impl Future<Output = u64>) -> impl Future<Output = u64> {
    REQUEST.scope(Arc::new(Request::new()), future)
}

pub fn resume(times: u64) {
    drive::resume(times, scoped(never_finish()));
}

pub fn enter(times: u64) {
    repeat(times, || complete(scoped(async { read_id() })));
}

pub fn suspended(id: u64) -> impl Future<Output = u64> {
    REQUEST.scope(Arc::new(Request { id }), leaf_future())
}

// Each key is a thread-local of its own, so a read or an entry costs the same among any number.
// Using one key several times stands in for several keys.

pub fn read_among<const TYPES: usize>(times: u64) {
    read(times);
}

pub fn enter_among<const TYPES: usize>(times: u64) {
    enter(times);
}

pub fn replace(times: u64) {
    within(|| enter(times));
}

pub fn capture_among<const TYPES: usize>(times: u64) {
    within(|| repeat(times, || std::array::from_fn::<_, TYPES, _>(|_| captured())));
}

pub fn resume_among<const TYPES: usize>(times: u64) {
    fn four(future: impl Future<Output = u64>) -> impl Future<Output = u64> {
        scoped(scoped(scoped(scoped(future))))
    }
    fn sixteen(future: impl Future<Output = u64>) -> impl Future<Output = u64> {
        four(four(four(four(future))))
    }
    // Boxed, to stay within the compiler's depth limit.
    type Boxed = std::pin::Pin<Box<dyn Future<Output = u64>>>;
    let boxed = |future: Boxed| -> Boxed { Box::pin(sixteen(future)) };
    match TYPES {
        1 => resume(times),
        4 => drive::resume(times, four(never_finish())),
        16 => drive::resume(times, sixteen(never_finish())),
        _ => drive::resume(
            times,
            (1..TYPES / 16).fold(boxed(Box::pin(never_finish())), |future, _| boxed(future)),
        ),
    }
}

pub fn request(times: u64) {
    repeat(times, || complete(scoped(async { level_5().await })));
}

pub fn read_each(times: u64) {
    within(|| repeat(times, || read_id() + read_id() + read_id() + read_id()));
}
