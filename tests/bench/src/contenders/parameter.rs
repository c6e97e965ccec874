//! A reference passed by hand: the limit.

use std::hint::black_box;

use crate::drive::{self, Request, Suspend, complete, repeat};

#[inline(never)]
fn read_id(request: &Request) -> u64 {
    request.id
}

async fn leaf_future(request: &Request) -> u64 {
    Suspend(1).await;
    request.id
}

drive::five_levels!((request: &Request));

pub fn read(times: u64) {
    let request = Request::new();
    repeat(times, || read_id(black_box(&request)));
}

pub fn capture(times: u64) {
    let request = Request::new();
    repeat(times, || &request);
}

pub fn capture_shared(times: u64) {
    let request = Request::new();
    drive::on_two_threads(|| repeat(times, || &request));
}

pub fn resume(times: u64) {
    drive::resume(times, drive::never_finish());
}

pub fn enter(times: u64) {
    repeat(times, || complete(async { read_id(black_box(&Request::new())) }));
}

pub fn leaf(times: u64) {
    let request = Request::new();
    repeat(times, || complete(leaf_future(&request)));
}

pub fn chain(times: u64) {
    let request = Request::new();
    repeat(times, || complete(level_5(&request)));
}

pub async fn suspended(id: u64) -> u64 {
    let request = Request { id };
    leaf_future(&request).await
}
