//! A process-wide list that only grows, so that readers take no lock.

use std::iter::successors;
use std::sync::{Mutex, OnceLock, PoisonError};

pub(crate) struct GrowingList<T> {
    first: OnceLock<Box<Item<T>>>,
    writer: Mutex<()>,
}

struct Item<T> {
    value: T,
    next: OnceLock<Box<Item<T>>>,
}

impl<T> GrowingList<T> {
    pub(crate) const fn new() -> Self {
        Self { first: OnceLock::new(), writer: Mutex::new(()) }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.first.get().is_none()
    }

    fn items(&self) -> impl Iterator<Item = &Item<T>> {
        successors(self.first.get(), |item| item.next.get()).map(Box::as_ref)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.items().map(|item| &item.value)
    }

    /// Adds what `make` makes of `source`, or gives `source` back if the list has a rival to it.
    pub(crate) fn push_unless<S>(
        &self,
        is_rival: impl Fn(&T) -> bool,
        source: S,
        make: fn(S) -> T,
    ) -> Result<(), S> {
        let _writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        if self.iter().any(is_rival) {
            return Err(source);
        }
        let end = self.items().last().map_or(&self.first, |last| &last.next);
        end.get_or_init(|| Box::new(Item { value: make(source), next: OnceLock::new() }));
        Ok(())
    }
}
