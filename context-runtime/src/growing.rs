//! A process-wide list that only grows, so that readers take no lock.

use std::iter::successors;
use std::sync::OnceLock;

pub(crate) struct GrowingList<T> {
    first: OnceLock<Box<Item<T>>>,
}

struct Item<T> {
    value: T,
    next: OnceLock<Box<Item<T>>>,
}

impl<T> GrowingList<T> {
    pub(crate) const fn new() -> Self {
        Self { first: OnceLock::new() }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.first.get().is_none()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        successors(self.first.get(), |item| item.next.get()).map(|item| &item.value)
    }

    /// Adds what `make` makes of `source`, or gives `source` back if the list has a rival to it.
    pub(crate) fn push_unless<S>(
        &self,
        is_rival: impl Fn(&T) -> bool,
        source: S,
        make: fn(S) -> T,
    ) -> Result<(), S> {
        let (mut source, mut place) = (Some(source), &self.first);
        loop {
            // Of two threads that reach the end together, one adds its item and the other finds it.
            let item = place.get_or_init(|| {
                let value = make(source.take().expect("the loop ends once it is taken"));
                Box::new(Item { value, next: OnceLock::new() })
            });
            if source.is_none() || is_rival(&item.value) {
                return source.map_or(Ok(()), Err);
            }
            place = &item.next;
        }
    }
}
