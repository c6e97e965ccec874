//! A plain function's `impl Future` carries its context by whichever way it leaves.

use std::future::Future;

use context_runtime::{entry_context, sync_scope};
use context_tests::{Request, peek};
use futures::executor::block_on;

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
fn a_recursive_call_is_left_unbound() {
    #[entry_context(init = Request(depth))]
    fn descend(depth: u64) -> impl Future<Output = Option<u64>> {
        if depth == 0 {
            return unannotated();
        }
        #[unbound]
        descend(depth - 1)
    }
    assert_eq!(block_on(descend(2)), Some(0));
}

#[test]
fn a_block_can_be_unbound() {
    #[entry_context(init = Request(5))]
    fn make() -> impl Fn() -> Option<u64> {
        #[unbound]
        {
            || peek().map(|id| id + 1)
        }
    }
    let work = make();
    assert_eq!((work(), sync_scope(Request(1), &work)), (None, Some(2)));
}
