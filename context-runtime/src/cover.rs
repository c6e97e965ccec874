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
    pub(crate) fn fixed(frame: Frame) -> Self {
        Self { state: State::new(frame, Place::fresh()), covers: Place::current() }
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

    /// A scope that may yet be wrapped in another, and so settles its context in `start`. Until
    /// then it has no place of its own.
    #[inline]
    pub(crate) fn pending(state: State) -> Self {
        Self { covers: state.place, state }
    }

    /// On first use, lets `rebase` replace the frame if an open scope covers this one.
    ///
    /// Later wrappers have no effect. If they had, a running request that is polled from within
    /// another one, through a shared future, would pick up that request's values.
    #[inline]
    pub(crate) fn start(&mut self, rebase: fn(Frame, Place) -> Frame) {
        if self.state.place == self.covers {
            self.state.place = Place::fresh();
            if self.covers != Place::current() && covering(self.covers).is_some() {
                self.rebase(rebase);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn rebase(&mut self, rebase: fn(Frame, Place) -> Frame) {
        let place = self.state.place;
        let own = std::mem::replace(&mut self.state, State::ROOT).into_frame();
        // The clone puts off any destructor until `state` is whole again.
        self.state = State::with_spares(rebase(own.clone(), self.covers), place);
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
