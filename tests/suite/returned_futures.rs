//! A plain entry's future is part of the entry, by whichever way it leaves.

use std::future::Future;

use context_runtime::{entry_context, scope};
use context_tests::{Request, peek};
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::BoxFuture;

async fn unannotated() -> Option<u64> {
    peek()
}

macro_rules! same {
    ($value:expr) => {
        $value
    };
}

#[test]
fn every_return_is_carried() {
    #[entry_context(init = Request(5))]
    fn leave_by(way: u8) -> impl Future<Output = Option<u64>> {
        if way == 0 {
            return unannotated();
        }
        same!(if way == 1 {
            return unannotated();
        });
        same!(unannotated())
    }
    assert_eq!([0, 1, 2].map(|way| block_on(leave_by(way))), [Some(5); 3]);
}

#[test]
fn the_last_expression_may_diverge() {
    #[entry_context(init = Request(5))]
    fn search(mut tries: u8) -> impl Future<Output = Option<u64>> {
        loop {
            tries -= 1;
            if tries == 0 {
                return unannotated();
            }
        }
    }
    assert_eq!(block_on(search(2)), Some(5));
}

#[test]
fn a_boxed_future_is_carried_under_any_name() {
    type Reply = std::pin::Pin<Box<dyn Future<Output = Option<u64>> + Send>>;
    #[entry_context(init = Request(5))]
    fn reply(way: u8) -> Option<Reply> {
        match way {
            0 => Some(Box::pin(unannotated())),
            1 => Some(unannotated().boxed()),
            _ => None,
        }
    }

    assert_eq!([0, 1].map(|way| block_on(reply(way).unwrap())), [Some(5); 2]);
}

#[test]
fn a_returned_block_reads_a_context_parameter_that_a_closure_shadows() {
    #[context_runtime::with_context]
    fn later(
        is_early: bool,
        #[context] request: Option<&Request>,
    ) -> BoxFuture<'static, Option<u64>> {
        if is_early {
            return async move { request.map(|request| request.0) }.boxed();
        }
        Box::pin(async move { request.map(|request| request.0 + 1) })
    }
    let futures = [later(true), later(false)].map(|future| scope(Request(5), future));
    assert_eq!(futures.map(block_on), [Some(5), Some(6)]);
}

#[test]
fn a_box_of_an_opaque_future_is_left_alone() {
    #[entry_context(init = Request(5))]
    fn boxed() -> std::pin::Pin<Box<impl Future<Output = u64>>> {
        Box::pin(std::future::ready(context_tests::id()))
    }
    assert_eq!(block_on(boxed()), 5);
}
