//! This library.

use context_runtime::{Snapshot, context, entry_context, try_get, with_context};

use crate::drive::{self, Request, Suspend, complete, repeat};

#[with_context]
#[inline(never)]
fn read_id(#[context] request: &Request) -> u64 {
    request.id
}

#[with_context(Request)]
#[inline(never)]
fn read_id_owned() -> u64 {
    context!(Request).id
}

#[with_context]
async fn leaf_future(#[context] request: &Request) -> u64 {
    Suspend(1).await;
    request.id
}

drive::five_levels!(
    #[with_context(Request)]
    ()
);

#[inline(never)]
fn try_get_id() -> u64 {
    try_get::<Request>().unwrap().id
}

/// A read of the oldest among several types.
macro_rules! reads {
    ($among:ident, $read:ident) => {
        #[entry_context(init = Request::new())]
        pub fn $among<const TYPES: usize>(times: u64) {
            with_others(TYPES - 1).run(|| repeat(times, $read));
        }
    };
}
reads!(read_among, read_id);
reads!(read_owned_among, read_id_owned);
reads!(try_get_among, try_get_id);

pub fn read(times: u64) {
    read_among::<1>(times);
}

/// The oldest type always has its first choice of slot, and later ones may not.
pub fn read_each(times: u64) {
    struct Nth<const N: u8>(u64);

    #[with_context(check = runtime)]
    #[inline(never)]
    fn read<const N: u8>(#[context] value: &Nth<N>) -> u64 {
        value.0
    }

    let context = Snapshot::empty().with(Nth::<0>(7)).with(Nth::<1>(7));
    let context = context.with(Nth::<2>(7)).with(Nth::<3>(7));
    context.run(|| repeat(times, || read::<0>() + read::<1>() + read::<2>() + read::<3>()));
}

pub fn capture(times: u64) {
    capture_among::<1>(times);
}

pub fn capture_among<const TYPES: usize>(times: u64) {
    with_others(TYPES - 1).with(Request::new()).run(|| repeat(times, Snapshot::current));
}

pub fn capture_shared(times: u64) {
    let context = Snapshot::empty().with(Request::new());
    drive::on_two_threads(|| context.run(|| repeat(times, Snapshot::current)));
}

#[entry_context(init = Request::new())]
async fn never_finish() -> u64 {
    Suspend(u64::MAX).await;
    0
}

pub fn resume(times: u64) {
    drive::resume(times, never_finish());
}

pub fn resume_among<const TYPES: usize>(times: u64) {
    with_others(TYPES - 1).run(|| resume(times));
}

#[entry_context(init = request)]
async fn handler(request: Request) -> u64 {
    read_id()
}

pub fn enter(times: u64) {
    repeat(times, || complete(handler(Request::new())));
}

pub fn enter_among<const TYPES: usize>(times: u64) {
    with_others(TYPES - 1).run(|| enter(times));
}

/// The `Request` that it replaces is the oldest of four values.
#[entry_context(init = Request::new())]
pub fn replace(times: u64) {
    enter_among::<4>(times);
}

#[entry_context(init = Request::new())]
pub fn leaf(times: u64) {
    repeat(times, || complete(leaf_future()));
}

#[entry_context(init = Request::new())]
pub fn chain(times: u64) {
    repeat(times, || complete(level_5()));
}

#[entry_context(init = Request { id })]
pub async fn suspended(id: u64) -> u64 {
    leaf_future().await
}

/// The current context with `count` more types, up to 64.
fn with_others(count: usize) -> Snapshot {
    struct Other<const ROW: usize, const COLUMN: usize>;
    type Add = fn(&Snapshot) -> Snapshot;
    macro_rules! grid {
        ($($row:literal)*; $columns:tt) => { [$(grid!(@ $row $columns)),*] };
        (@ $row:literal [$($column:literal)*]) => { [$((|context| context.with(Other::<$row, $column>)) as Add),*] };
    }
    let adders = grid!(0 1 2 3 4 5 6 7; [0 1 2 3 4 5 6 7]);
    adders.iter().flatten().take(count).fold(Snapshot::current(), |context, add| add(&context))
}

/// Only the handler and the leaf have an attribute.
mod untouched {
    use super::*;

    #[with_context(check = runtime)]
    async fn leaf_future(#[context] request: &Request) -> u64 {
        Suspend(1).await;
        request.id
    }

    drive::five_levels!(());

    #[entry_context(init = request)]
    pub async fn handler(request: Request) -> u64 {
        level_5().await
    }
}

pub fn request(times: u64) {
    repeat(times, || complete(untouched::handler(Request::new())));
}
