//! `unsafe fn` takes the attributes. These functions do nothing unsafe; the suite forbids even that.
#![allow(unsafe_code)]
#![deny(warnings)]

use context_runtime::{entry_context, with_context};
use context_tests::{Request, id, id_later};

#[with_context(Request)]
async unsafe fn suspending() -> u64 {
    id_later().await
}

#[with_context(Request)]
trait Device {
    unsafe fn read(&self) -> u64 {
        id()
    }
}

impl Device for () {}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn unsafe_functions_and_methods_see_the_context() {
    let device: &dyn Device = &();
    // SAFETY: neither function asks anything of its caller.
    assert_eq!(unsafe { (suspending().await, device.read()) }, (1, 1));
}
