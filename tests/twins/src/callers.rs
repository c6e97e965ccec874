//! A callee for each kind of closure.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::log::log;

/// Marks the end of a call, so that a drop in the call differs from a drop of the closure.
fn returned(value: u32) -> u32 {
    log(format!("returned {value}"));
    value
}

pub fn call(work: impl Fn() -> u32) -> u32 {
    returned(work()) + returned(work())
}

pub fn call_mut(mut work: impl FnMut() -> u32) -> u32 {
    returned(work()) + returned(work())
}

pub fn call_once(work: impl FnOnce() -> u32) -> u32 {
    returned(work())
}

pub fn call_boxed(work: Box<dyn FnOnce() -> u32 + '_>) -> u32 {
    call_once(work)
}

pub fn call_with<A>(argument: A, work: impl Fn(A) -> u32) -> u32 {
    returned(work(argument))
}

pub fn call_mut_with<A>(argument: A, mut work: impl FnMut(A) -> u32) -> u32 {
    returned(work(argument))
}

pub fn call_once_with<A>(argument: A, work: impl FnOnce(A) -> u32) -> u32 {
    returned(work(argument))
}

pub async fn call_async(work: impl AsyncFn() -> u32) -> u32 {
    returned(work().await) + returned(work().await)
}

pub async fn call_mut_async(mut work: impl AsyncFnMut() -> u32) -> u32 {
    returned(work().await) + returned(work().await)
}

pub async fn call_once_async(work: impl AsyncFnOnce() -> u32) -> u32 {
    returned(work().await)
}

pub async fn call_async_with<A>(argument: A, work: impl AsyncFn(A) -> u32) -> u32 {
    returned(work(argument).await)
}

pub async fn call_mut_async_with<A>(argument: A, mut work: impl AsyncFnMut(A) -> u32) -> u32 {
    returned(work(argument).await)
}

pub async fn call_once_async_with<A>(argument: A, work: impl AsyncFnOnce(A) -> u32) -> u32 {
    returned(work(argument).await)
}

pub async fn retry<F: Future<Output = u32>>(mut work: impl FnMut() -> F) -> u32 {
    returned(work().await) + returned(work().await)
}

pub fn both(first: impl FnOnce() -> u32, second: impl FnOnce() -> u32) -> u32 {
    returned(second()) + returned(first())
}

/// Logs the type and text of a panic. Spaces are left out, since any attribute may change them.
pub fn catch(work: impl FnOnce() -> u32) -> u32 {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = format!(
            "panic {:?} {:?}",
            payload.downcast_ref::<&str>().map(|text| text.replace(char::is_whitespace, "")),
            payload.downcast_ref::<String>().map(|text| text.replace(char::is_whitespace, "")),
        );
        log(text);
        0
    })
}
