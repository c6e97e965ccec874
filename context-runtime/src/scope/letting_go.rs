//! How a spawned task learns that the future inside it needs none of the spawner's context.
//!
//! A task that held its context around an `isolate` worker would keep alive the request that the
//! worker means to let go. An entry's future is opaque, so no trait can tell. Instead the task
//! names the future's type during the first poll, and our own futures recognise it.

use std::any::TypeId;
use std::cell::Cell;

thread_local!(static ASKED: Cell<Option<TypeId>> = const { Cell::new(None) });

/// Runs `poll`, which polls an `F`. Also returns whether that future called [`declare`], and so
/// needs no context from the caller.
pub(crate) fn ask<F, R>(poll: impl FnOnce() -> R) -> (R, bool) {
    struct AskAgain(Option<TypeId>);
    impl Drop for AskAgain {
        fn drop(&mut self) {
            ASKED.set(self.0);
        }
    }

    let _outer = AskAgain(ASKED.replace(Some(typeid::of::<F>())));
    (poll(), ASKED.get().is_none())
}

/// Says that futures of the type `F` need no context from the wrapper around them.
#[inline]
pub(crate) fn declare<F>() {
    if ASKED.get() == Some(typeid::of::<F>()) {
        ASKED.set(None);
    }
}
