//! The program that coverage.py measures, with and without its attributes.
#![allow(dead_code, unused_imports)]

use std::future::Future;
use std::task::{Context, Waker};

use context_runtime::{entry_context, with_context};

struct Request;

#[with_context(Request)]
fn branches(n: u64) -> u64 {
    let doubled = n * 2;
    if doubled > 100 {
        return 0;
    }
    doubled + 1
}

#[with_context(Request)]
fn never_called(n: u64) -> u64 {
    let doubled = n * 2;
    doubled + 1
}

#[with_context(Request, check = runtime)]
fn checked_on_entry(n: u64) -> u64 {
    let mut total = 0;
    for step in 0..n {
        total += step;
    }
    total
}

#[with_context(Request)]
async fn awaits(n: u64) -> u64 {
    let first = std::future::ready(n).await;
    if first > 100 {
        return 0;
    }
    branches(first)
}

#[with_context(Request)]
async fn never_awaited(n: u64) -> u64 {
    let doubled = n * 2;
    doubled + 1
}

#[with_context(Request)]
fn closures(offset: u64) -> u64 {
    let stored = |n: u64| {
        let shifted = n + offset;
        branches(shifted)
    };
    let unused = move |n: u64| {
        let shifted = n + offset;
        branches(shifted)
    };
    let _ = &unused;
    let chained: u64 = (0..3)
        .map(|n| {
            let shifted = n + offset;
            stored(shifted)
        })
        .sum();
    let fallback = Some(chained)
        .filter(|total| *total > offset)
        .map(|total| branches(total))
        .unwrap_or_else(|| branches(offset));
    let spawned = std::thread::spawn(move || {
        let shifted = fallback + offset;
        branches(shifted)
    });
    spawned.join().unwrap()
}

#[entry_context(init = Request)]
async fn blocks(n: u64) -> u64 {
    let later = async move {
        let first = awaits(n).await;
        first + 1
    };
    let dropped = async move {
        let first = awaits(n).await;
        first + 2
    };
    drop(dropped);
    let call = async |step: u64| {
        let first = awaits(step).await;
        first + n
    };
    later.await + call(1).await + call(2).await
}

struct Service;

#[with_context(Request)]
impl Service {
    fn method(&self, n: u64) -> u64 {
        let first = checked_on_entry(n);
        closures(first)
    }
}

#[entry_context(init = Request)]
fn main() {
    let total = Service.method(3);
    let future = std::pin::pin!(blocks(total));
    let polled = future.poll(&mut Context::from_waker(Waker::noop()));
    assert!(polled.is_ready());
}
