//! What every explicit scope shares: a context to run under, and the place that it covers.

use std::future::Future;
use std::pin::{pin, Pin};
use std::task::{Context, Poll};

use crate::raw::{covering, Effect, Frame, Link, Place, State};

pub(crate) struct Cover {
    state: State,
    covers: Place,
}

impl Cover {
    /// A scope whose context is final.
    #[inline]
    pub(crate) fn new(state: State) -> Self {
        Self { state, covers: Place::current() }
    }

    /// A scope that holds nothing and covers nothing, so what runs in it restores its own context.
    #[inline]
    pub(crate) fn barrier() -> Self {
        Self { state: State::new(Frame::EMPTY, Place::fresh()), covers: Place::fresh() }
    }

    /// Another opening of a fixed scope, for methods that have only `&self`.
    pub(crate) fn duplicate(&self) -> Self {
        Self { state: State::new(self.state.frame(), self.state.place), covers: self.covers }
    }

    /// A scope that may yet be wrapped in another, and so settles its context in `start`.
    #[inline]
    pub(crate) fn pending(state: State) -> Self {
        Self { state, covers: Place::current().marked() }
    }

    /// On first use, lets `rebase` replace the frame if an open scope covers this one.
    ///
    /// Later wrappers have no effect. If they had, a running request that is polled from within
    /// another one, through a shared future, would pick up that request's values.
    #[inline]
    pub(crate) fn start(&mut self, rebase: fn(Frame, Place) -> Frame) {
        if let Some(made_in) = self.covers.unmarked() {
            self.covers = made_in;
            if made_in != Place::current() {
                self.start_elsewhere(rebase);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn start_elsewhere(&mut self, rebase: fn(Frame, Place) -> Frame) {
        if covering(self.covers).is_some() {
            let frame = rebase(self.state.frame(), self.covers);
            self.state = State::with_spares(frame, Place::fresh());
        }
    }

    #[inline]
    pub(crate) fn run<R>(&mut self, effect: Effect, work: impl FnOnce() -> R) -> R {
        let link = pin!(Link::new(self.state.place, self.covers, effect));
        link.as_ref().push();
        self.state.lend(work)
    }

    /// Drops a future as soon as it completes, which saves entering the scope again for that.
    #[inline]
    pub(crate) fn poll<F: Future>(
        &mut self,
        effect: Effect,
        mut future: Pin<&mut Option<F>>,
        cx: &mut Context<'_>,
    ) -> Poll<F::Output> {
        self.run(effect, || {
            let running = future.as_mut().as_pin_mut().expect("polled after completion");
            let poll = running.poll(cx);
            if poll.is_ready() {
                future.set(None);
            }
            poll
        })
    }
}
