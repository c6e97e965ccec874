//! Code that is spelled like something that the attribute looks for, and is something else.

use std::future::{Future, Ready, ready};
use std::panic::catch_unwind;
use std::pin::Pin;
use std::thread;

use context_runtime::entry_context;
use context_tests::{Request, id};
use futures::executor::block_on;

#[test]
fn a_macros_variable_is_not_its_callers() {
    macro_rules! counter {
        ($count:ident) => {
            #[entry_context(init = Request(1))]
            fn count() -> u64 {
                let mut $count = 0;
                (0..3_u64).for_each(|n| $count += id() + n - n);
                $count
            }
        };
    }
    counter!(n);
    assert_eq!(count(), 3);
}

#[test]
#[rustfmt::skip]
#[entry_context(init = Request(1))]
fn a_pattern_with_a_leading_bar_is_no_closure() {
    let limit = Some(id());
    assert!(matches!(Ok::<u8, u8>(1), | Ok(_) | Err(_)));
    assert!(matches!(limit, | None | Some(1..=3)));
}

#[test]
fn a_stream_of_the_users_is_left_alone() {
    trait Stream: std::io::Read {}
    impl Stream for std::io::Empty {}
    macro_rules! stream {
        ($($(yield)? $item:literal),*) => {
            vec![$($item),*]
        };
    }
    #[entry_context(init = Request(1))]
    fn connect() -> impl Stream {
        assert_eq!([stream![1, 2], stream![yield 1, yield 2]], [[1, 2]; 2]);
        std::io::empty()
    }
    assert_eq!(std::io::read_to_string(connect()).unwrap(), "");
}

#[test]
fn a_box_that_names_its_future_keeps_that_type() {
    trait Service {
        type Future;
        fn call(&self) -> Self::Future;
    }
    impl Service for () {
        type Future = Pin<Box<Ready<u64>>>;
        #[entry_context(init = Request(1))]
        fn call(&self) -> Self::Future {
            Box::pin(ready(id()))
        }
    }
    assert_eq!(block_on(().call()), 1);
}

#[test]
fn a_futures_own_method_named_boxed_is_the_one_that_is_called() {
    struct Query;
    impl Future for Query {
        type Output = u64;
        fn poll(self: Pin<&mut Self>, _: &mut std::task::Context<'_>) -> std::task::Poll<u64> {
            0.into()
        }
    }
    impl Query {
        fn boxed(self) -> Pin<Box<dyn Future<Output = u64>>> {
            Box::pin(async { context_tests::peek().unwrap() + 10 })
        }
    }
    #[entry_context(init = Request(1))]
    fn entry() -> Pin<Box<dyn Future<Output = u64>>> {
        Query.boxed()
    }
    assert_eq!(block_on(entry()), 11);
}

#[test]
fn a_failed_assertion_still_panics_with_a_str() {
    #[entry_context(init = Request(1))]
    fn entry() {
        assert!(thread::spawn(id).join().unwrap() > 1);
    }
    assert!(catch_unwind(entry).unwrap_err().is::<&str>());
}

#[test]
#[entry_context(init = Request(1))]
fn a_const_block_may_hold_closures_that_need_no_context() {
    #[context_runtime::with_context(Request)]
    fn maker<T: Default>() -> impl Fn() -> T {
        const { || T::default() }
    }
    let trim: fn(&str) -> &str = const { |text| text.trim() };
    assert_eq!((maker::<u8, _>()(), trim(" a ")), (0, "a"));
}
