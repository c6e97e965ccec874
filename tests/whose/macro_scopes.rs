//! A closure remembers the scope that a macro opens around it.

use context_runtime::{entry_context, sync_scope};
use rayon::prelude::*;

use crate::support::*;

macro_rules! as_tenant {
    ($id:expr, $body:expr) => {
        sync_scope(Tenant($id), || $body)
    };
}

#[test]
#[entry_context(init = Tenant(1))]
fn when_it_runs_on_other_threads() {
    let base = 10;
    let seen = as_tenant!(2, {
        let owns = |_| tenant();
        let borrows = |_| tenant() + base;
        let called = || tenant() + base;
        [
            (0..1).into_par_iter().map(owns).sum(),
            (0..1).into_par_iter().map(borrows).sum(),
            std::thread::scope(|threads| threads.spawn(|| called() + 100).join().unwrap()),
        ]
    });
    assert_eq!(seen, [2, 12, 112]);
}

#[test]
#[entry_context(init = Tenant(1))]
fn and_it_can_still_leave_the_macro() {
    macro_rules! same {
        ($body:expr) => {
            $body
        };
    }

    let base = 10;
    let borrows = same!({
        let load = |_| tenant() + base;
        (0..2).into_par_iter().map(load)
    });
    let owns = as_tenant!(2, {
        let load = |_| tenant();
        (0..2).into_par_iter().map(load)
    });
    assert_eq!(borrows.chain(owns).collect::<Vec<_>>(), [11, 11, 2, 2]);
}
