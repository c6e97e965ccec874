//! Requests that spawn, shadow, abort and panic at random.

use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::atomic::Ordering::Relaxed;

use context_runtime::{context, entry_context, in_current_context, scope, with_context};
use fastrand::Rng;
use smol::future::yield_now;

use crate::executor::{Executor, Task};
use crate::tally::{ABORTS, Counted, PANICS, record_read};

/// How many requests are in flight at a time.
const CLIENTS: u64 = 256;

type Request = Counted<0>;
type Attempt = Counted<1>;

/// What a piece of work should see. It checks that again when it is dropped, however that happens.
struct Expected {
    request: u64,
    attempt: Option<u64>,
}

impl Expected {
    fn check(&self) {
        Request::expect(Some(self.request));
        Attempt::expect(self.attempt);
    }
}

impl Drop for Expected {
    fn drop(&mut self) {
        self.check();
    }
}

pub async fn serve(executor: Executor, ids: Range<u64>) {
    let client = |first| executor.spawn(client(executor, first..ids.end));
    for client in (ids.start..ids.start + CLIENTS).map(client).collect::<Vec<_>>() {
        assert!(client.join().await, "a client panicked");
    }
}

async fn client(executor: Executor, ids: Range<u64>) {
    for id in ids.step_by(CLIENTS as usize) {
        let mut random = Rng::with_seed(id);
        let request = executor.spawn(handle(executor, id, random.fork()));
        if random.u8(..10) == 0 {
            abort_soon(request, &mut random).await;
        } else {
            request.join().await;
        }
        Request::expect(None);
    }
}

async fn abort_soon(task: Task, random: &mut Rng) {
    for _ in 0..random.u8(..3) {
        yield_now().await;
    }
    ABORTS.fetch_add(1, Relaxed);
    task.abort();
}

#[entry_context(init: Request = Request::new(id))]
async fn handle(executor: Executor, id: u64, mut random: Rng) {
    let own = Expected { request: id, attempt: None };
    for _ in 0..random.u8(1..4) {
        let (expected, fork) = (Expected { ..own }, random.fork());
        match random.u8(..6) {
            0 => annotated_work(expected, fork).await,
            1 => _ = executor.spawn(annotated_work(expected, fork)).join().await,
            2 => executor.spawn(plain_work(expected, fork)).detach(),
            3 => abort_soon(executor.spawn(plain_work(expected, fork)), &mut random).await,
            4 => {
                let attempt = random.u64(..);
                let work = annotated_work(Expected { attempt: Some(attempt), ..own }, fork);
                executor.spawn(scope(Attempt::new(attempt), work)).join().await;
            }
            _ => {
                call_on_another_task(
                    executor,
                    in_current_context!(move || Request::expect(Some(id))),
                )
                .await
            }
        }
        own.check();
    }
}

#[with_context]
async fn annotated_work(expected: Expected, random: Rng, #[context] request: &Request) {
    let id = expected.request;
    plain_work(expected, random).await;
    record_read(request.0 == id && context!(Request).0 == id);
}

async fn plain_work(expected: Expected, mut random: Rng) {
    for _ in 0..random.u8(..3) {
        expected.check();
        yield_now().await;
    }
    if random.u8(..20) == 0 {
        PANICS.fetch_add(1, Relaxed);
        // Unlike `panic!`, this prints nothing.
        resume_unwind(Box::new(()));
    }
}

/// Stands for a library that runs a callback on a task of its own.
async fn call_on_another_task(executor: Executor, callback: impl FnOnce() + Send + 'static) {
    let task = executor.spawn(async {
        callback();
        Request::expect(None);
    });
    task.join().await;
}
