//! Values that code inside a request shows to the middleware outside it.

use crate::carry::Snapshot;
use crate::scope::RequestMark;
use crate::store::{Frame, Ref};

/// Adds `value` to those of the current request, unless it has been answered.
pub fn expose<T: Send + Sync + 'static>(value: &Ref<T>) {
    let Some(mark) = Ref::<RequestMark>::from_frame(&Frame::current()) else { return };
    let _earlier = mark.exposed().as_mut().map(|earlier| {
        let all = Frame::gather([Ref::erased(value)].into_iter().chain(earlier.values()));
        std::mem::replace(earlier, all)
    });
}

/// `context`, under the values that its request has exposed so far.
pub fn with_exposed(context: Snapshot) -> Snapshot {
    match context.get::<RequestMark>().and_then(|mark| mark.exposed().clone()) {
        Some(exposed) if !exposed.is_empty() => Snapshot::of_values(exposed).or(&context),
        _ => context,
    }
}

/// Lets go of a request's exposed values when it is dropped. They may hold the request's context.
#[derive(Debug)]
pub struct Exposing(Ref<RequestMark>);

impl Exposing {
    pub fn of(context: &Snapshot) -> Option<Self> {
        context.get().map(Self)
    }
}

impl Drop for Exposing {
    fn drop(&mut self) {
        let _values = self.0.exposed().take();
    }
}
