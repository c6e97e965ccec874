//! Stackful coroutines can end scopes in any order. Reads are then wrong, but memory stays sound.
//! A binary of its own, because memory checkers can't follow a switch of stacks.

use context_runtime::{context, entry_context, sync_scope};
use corosensei::{Coroutine, Yielder};

#[test]
fn scopes_that_end_in_the_order_they_began_leave_no_freed_stack_behind() {
    #[entry_context(init = 5_u8)]
    fn read() -> u8 {
        *context!(u8)
    }

    let mut coroutines = [1_u32, 2].map(|id| {
        Coroutine::new(move |yielder: &Yielder<(), ()>, ()| sync_scope(id, || yielder.suspend(())))
    });
    for coroutine in &mut coroutines {
        assert!(coroutine.resume(()).as_yield().is_some());
    }
    for mut coroutine in coroutines {
        assert!(coroutine.resume(()).as_return().is_some());
    }
    assert_eq!(read(), 5);
}
