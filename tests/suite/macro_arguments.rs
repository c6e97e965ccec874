//! Closures given to macros and functions that the attribute knows nothing about.

use std::future::{Future, poll_fn};
use std::task::Poll;

use context_runtime::entry_context;
use context_tests::{Request, id, id_later};
use futures::executor::block_on;

/// Takes a closure apart, and runs its body in place.
macro_rules! for_both {
    ($values:expr, |$value:pat_param| $body:expr) => {{
        let $value = $values.0;
        let first = $body;
        let $value = $values.1;
        first + $body
    }};
}

#[test]
#[entry_context(init = Request(1))]
fn a_macro_can_match_the_parts_of_a_closure() {
    assert_eq!(for_both!((2_u64, 3_u64), |n| n.pow(2) + id()), 15);
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn what_only_looks_like_a_closure_can_await() {
    let task = tokio::spawn(async { for_both!((2, 3), |n| n + id_later().await) });
    assert_eq!(task.await.unwrap(), 7);
}

#[test]
#[entry_context(init = Request(1))]
fn a_spawned_poll_fn_ends_its_borrows_at_its_last_use() {
    fn spawn<F: Future>(task: F) -> F {
        task
    }
    fn poll_elsewhere(task: impl Future<Output = ()> + Send) {
        std::thread::scope(|threads| threads.spawn(|| block_on(task)).join().unwrap());
    }

    let mut seen = Vec::new();
    let mut task = spawn(poll_fn(|_| {
        seen.push(id());
        Poll::Ready(())
    }));
    poll_elsewhere(&mut task);
    seen.push(0);
    assert_eq!(seen, [1, 0]);
}

#[test]
#[entry_context(init = Request(1))]
fn a_macro_that_prints_its_argument_keeps_the_text_and_the_context() {
    fn spawn(work: impl FnOnce() -> u64 + Send + 'static) -> u64 {
        std::thread::spawn(work).join().unwrap()
    }
    #[context_runtime::with_context(Request)]
    fn check(is_deferred: bool) -> anyhow::Result<()> {
        anyhow::ensure!(is_deferred || [2].iter().all(|n| *n == id()));
        anyhow::ensure!([2].contains(&spawn(|| id() + 2)));
        Ok(())
    }

    assert_eq!(spawn(|| id() + 1), 2);
    let [first, second] = [false, true].map(|it| check(it).unwrap_err().to_string());
    assert_eq!(first, "Condition failed: `is_deferred || [2].iter().all(|n| *n == id())`");
    assert_eq!(second, "Condition failed: `[2].contains(&spawn(|| id() + 2))`");
}

#[test]
#[entry_context(init = Request(1))]
fn a_closure_whose_macro_awaits_is_still_carried() {
    macro_rules! wait_for {
        ($value:expr) => {
            block_on(async { $value })
        };
    }
    let thread = std::thread::spawn(|| wait_for!(id_later().await) + id());
    assert_eq!(thread.join().unwrap(), 2);
}
