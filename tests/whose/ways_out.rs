//! `Handover` and `in_current_context!`, for where no rule can tell.

use context_runtime::{Handover, entry_context, in_current_context, scope, sync_scope};
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::BoxFuture;
use rayon::prelude::*;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[entry_context(init = Tenant(1))]
async fn a_handover_reaches_work_inside_a_struct() {
    struct Batch {
        futures: Vec<BoxFuture<'static, u32>>,
        job: Job<'static>,
    }
    #[entry_context(init = Tenant(2))]
    async fn run(batch: Batch) -> Vec<u32> {
        let handover = Handover::current();
        let mut seen: Vec<u32> =
            (0..3).into_par_iter().map(|_| handover.run(&batch.job.0)).collect();
        for future in batch.futures {
            seen.push(tokio::spawn(handover.bind(future)).await.unwrap());
        }
        seen
    }

    let futures = vec![query().boxed(), run_as(5, query).boxed()];
    assert_eq!(
        run(Batch { futures, job: Job(Box::new(|| tenant() + 10)) }).await,
        [12, 12, 12, 2, 5]
    );
}

#[test]
#[entry_context(init = Tenant(1), init = Admin)]
fn a_handover_from_an_isolate_entry_keeps_proved_types() {
    #[entry_context(isolate, init = 'j')]
    fn run(job: Job) -> (u32, bool) {
        let handover = Handover::current();
        elsewhere(|| (handover.run(&job.0), handover.run(is_admin)))
    }

    assert_eq!(run(Job(Box::new(|| tenant() + 10))), (11, false));
}

#[test]
#[entry_context(init = Tenant(1))]
fn a_pinned_closure_of_any_arity_ignores_every_scope() {
    let none = in_current_context!(move || tenant());
    let three = in_current_context!(move |a: u32, (b, _): (u32, u8), c: &u32| a + b + c + tenant());
    assert_eq!(run_as(2, &none), 1);
    assert_eq!(sync_scope(Tenant(2), || three(10, (100, 0), &1000)), 1111);

    let later = in_current_context!(async move |base: u32| base + query().await);
    assert_eq!(block_on(scope(Tenant(2), later(10))), 11);
    assert_eq!(block_on(await_as(2, later(20))), 21);
}

#[test]
fn a_pinned_closure_needs_no_attribute_and_captures_as_it_is_written() {
    fn call_twice(mut work: impl FnMut(&str) -> &str) -> usize {
        sync_scope(Tenant(2), || work("ab").len() + work("c").len())
    }

    let mut seen = Vec::new();
    let length = sync_scope(Tenant(1), || {
        call_twice(in_current_context!(|text| {
            seen.push(peek());
            text
        }))
    });
    assert_eq!((length, seen), (3, vec![Some(1); 2]));
}
