//! How a wrapper learns that the future inside it has a context of its own.
//!
//! A spawn that held its context around an `isolate` worker would keep alive the request that the
//! worker means to let go. An annotated function's future is opaque, so no trait can tell. Instead
//! the wrapper names the future's type during the first poll, and our own futures recognise it.

use std::any::TypeId;
use std::cell::Cell;

/// How a future's own context stands to that of the code which made it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OwnContext {
    Inherited,
    /// It hides that one, as a worker does that will serve other requests.
    Apart,
}

thread_local! {
    static ASKED: Cell<Option<TypeId>> = const { Cell::new(None) };
    /// It counts only once `ASKED` has been emptied.
    static ANSWER: Cell<OwnContext> = const { Cell::new(OwnContext::Inherited) };
}

/// Runs `poll`, which polls an `F`. Also returns what context of its own that has, if any.
pub(crate) fn ask<F, R>(poll: impl FnOnce() -> R) -> (R, Option<OwnContext>) {
    struct AskAgain(Option<TypeId>, OwnContext);
    impl Drop for AskAgain {
        fn drop(&mut self) {
            ASKED.set(self.0);
            ANSWER.set(self.1);
        }
    }

    let _outer = AskAgain(ASKED.replace(Some(typeid::of::<F>())), ANSWER.get());
    (poll(), ASKED.get().is_none().then(|| ANSWER.get()))
}

/// Says that futures of the type `F` need no context from the wrapper around them.
#[inline]
pub(crate) fn declare<F>(context: OwnContext) {
    if ASKED.get().is_some_and(|asked| asked == typeid::of::<F>()) {
        ASKED.set(None);
        ANSWER.set(context);
    }
}
