//! The loops and futures that every contender shares, so that each does the same visible work.

use std::hint::black_box;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

pub struct Request {
    pub id: u64,
}

impl Request {
    pub fn new() -> Self {
        Self { id: black_box(7) }
    }
}

#[inline(always)]
pub fn repeat<R>(times: u64, mut operation: impl FnMut() -> R) {
    for _ in 0..times {
        black_box(&operation());
    }
}

pub fn on_two_threads(work: impl Fn() + Sync) {
    std::thread::scope(|threads| {
        threads.spawn(&work);
        work();
    });
}

/// Through an opaque pointer, as an executor polls.
#[inline(always)]
pub fn poll(future: Pin<&mut dyn Future<Output = u64>>) -> Poll<u64> {
    black_box(future).poll(&mut Context::from_waker(Waker::noop()))
}

#[inline(always)]
pub fn complete(future: impl Future<Output = u64>) -> u64 {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(id) = poll(future.as_mut()) {
            assert_eq!(id, 7);
            return id;
        }
    }
}

#[inline(always)]
pub fn resume(times: u64, future: impl Future<Output = u64>) {
    let mut future = pin!(future);
    repeat(times, || poll(future.as_mut()));
}

/// Pending this many times. The call is opaque, so nothing installed around it can be elided.
pub struct Suspend(pub u64);

impl Future for Suspend {
    type Output = ();

    #[inline(never)]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        let left = black_box(self.0);
        self.0 = left.wrapping_sub(1);
        if left == 0 { Poll::Ready(()) } else { Poll::Pending }
    }
}

pub async fn never_finish() -> u64 {
    Suspend(u64::MAX).await;
    0
}

/// Five async functions, of which `level_5` is the outermost, above `leaf_future`.
macro_rules! five_levels {
    ($(#[$attribute:meta])? ($($name:ident: $ty:ty)?)) => {
        $(#[$attribute])? async fn level_1($($name: $ty)?) -> u64 { leaf_future($($name)?).await }
        $(#[$attribute])? async fn level_2($($name: $ty)?) -> u64 { level_1($($name)?).await }
        $(#[$attribute])? async fn level_3($($name: $ty)?) -> u64 { level_2($($name)?).await }
        $(#[$attribute])? async fn level_4($($name: $ty)?) -> u64 { level_3($($name)?).await }
        $(#[$attribute])? async fn level_5($($name: $ty)?) -> u64 { level_4($($name)?).await }
    };
}

/// The cases that run inside a scope, from a module's own `within`, `read_id` and so on.
macro_rules! cases_within_a_scope {
    () => {
        pub fn read(times: u64) {
            within(|| crate::drive::repeat(times, read_id));
        }

        pub fn leaf(times: u64) {
            within(|| crate::drive::repeat(times, || crate::drive::complete(leaf_future())));
        }

        pub fn chain(times: u64) {
            within(|| crate::drive::repeat(times, || crate::drive::complete(level_5())));
        }

        pub fn capture(times: u64) {
            within(|| crate::drive::repeat(times, captured));
        }
    };
}

pub(crate) use {cases_within_a_scope, five_levels};
