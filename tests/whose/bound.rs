//! `in_current_context!`, which takes a closure out of the rule.

use context_runtime::{entry_context, in_current_context, scope, sync_scope};
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::BoxFuture;

use crate::support::*;

#[test]
#[entry_context(init = Tenant(1))]
fn a_bound_closure_of_any_arity_ignores_every_scope() {
    let none = in_current_context!(move || tenant());
    let three = in_current_context!(move |a: u32, (b, _): (u32, u8), c: &u32| a + b + c + tenant());
    assert_eq!(run_as(2, &none), 1);
    assert_eq!(sync_scope(Tenant(2), || three(10, (100, 0), &1000)), 1111);

    let later = in_current_context!(async move |base: u32| base + query().await);
    assert_eq!(block_on(scope(Tenant(2), later(10))), 11);
    assert_eq!(block_on(await_as(2, later(20))), 21);
}

#[test]
fn a_bound_closure_needs_no_attribute_and_captures_as_it_is_written() {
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

#[test]
#[entry_context(init = Tenant(1))]
fn a_future_that_the_closure_returns_is_bound_too() {
    fn upgrade<F: Future<Output = u32>>(callback: impl FnOnce(u32) -> F + Send) -> u32 {
        elsewhere(|| block_on(await_as(2, callback(0))))
    }
    fn hook(callback: impl Fn(&u32) -> BoxFuture<'_, u32>) -> u32 {
        block_on(await_as(2, callback(&10)))
    }

    assert_eq!(upgrade(in_current_context!(|_| query())), 1);
    assert_eq!(upgrade(in_current_context!(|_| query().boxed())), 1);
    let leaves_early = in_current_context!(|socket| {
        if socket == 0 {
            return query();
        }
        unreachable!()
    });
    assert_eq!(upgrade(leaves_early), 1);
    assert_eq!(hook(in_current_context!(|base| Box::pin(async move { base + query().await }))), 11);
}

#[test]
#[entry_context(init = Tenant(1))]
fn any_other_result_keeps_its_type() {
    fn ready(make: impl Fn() -> std::future::Ready<u32>) -> u32 {
        make().into_inner()
    }
    fn shown(make: impl Fn() -> Box<dyn ToString>) -> String {
        make().to_string()
    }

    assert_eq!(ready(in_current_context!(|| std::future::ready(tenant()))), 1);
    assert_eq!(shown(in_current_context!(|| Box::new(tenant()))), "1");
    let parsed = in_current_context!(move |text: &str| text.parse());
    assert_eq!(parsed("7"), Ok(7_u8));
}
