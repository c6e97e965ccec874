//! `opentelemetry::Context`.

use opentelemetry::Context;
use opentelemetry::context::FutureExt;

use crate::drive::{self, Request, Suspend, complete, repeat};

fn within(work: impl FnOnce()) {
    let _attached = Context::current_with_value(Request::new()).attach();
    work();
}

#[inline(never)]
fn read_id() -> u64 {
    Context::map_current(|context| context.get::<Request>().unwrap().id)
}

#[inline(always)]
fn captured() -> Context {
    Context::current()
}

async fn leaf_future() -> u64 {
    let context = Context::current();
    Suspend(1).await;
    context.get::<Request>().unwrap().id
}

drive::five_levels!(());
drive::cases_within_a_scope!();

pub fn capture_shared(times: u64) {
    let context = Context::current_with_value(Request::new());
    drive::on_two_threads(|| {
        let _attached = context.clone().attach();
        repeat(times, captured);
    });
}

pub fn resume(times: u64) {
    drive::resume(
        times,
        drive::never_finish().with_context(Context::current_with_value(Request::new())),
    );
}

pub fn enter(times: u64) {
    repeat(times, || {
        complete(async { read_id() }.with_context(Context::current_with_value(Request::new())))
    });
}
