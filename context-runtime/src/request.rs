//! The context value by which layers know a request. It goes wherever the request's context does.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::place::Place;
use crate::raw::{Frame, Ref};

/// Where a layer was made.
#[derive(Clone, Copy, Debug)]
pub struct Origin(Place);

impl Origin {
    pub fn here() -> Self {
        Self(Place::current())
    }
}

#[derive(Debug)]
pub struct RequestMark {
    id: u64,
    origin: Place,
    link: Link,
}

/// A request gets another mark for each further place in which one of its layers was made.
#[derive(Debug)]
enum Link {
    /// The values that were exposed to outer middleware, until the request is answered.
    First(Mutex<Option<Frame>>),
    After(Ref<RequestMark>),
}

impl RequestMark {
    pub fn new(Origin(origin): Origin) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let link = Link::First(Mutex::new(Some(Frame::EMPTY)));
        Self { id: NEXT.fetch_add(1, Relaxed), origin, link }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// The mark for when this request has met a layer from `origin` too, if that changes it.
    pub fn meeting(this: Ref<Self>, Origin(origin): Origin) -> Option<Self> {
        (!this.is_served_from(origin)).then(|| Self {
            id: this.id,
            origin,
            link: Link::After(this),
        })
    }

    pub(crate) fn is_served_from(&self, place: Place) -> bool {
        place.is_main()
            || place == self.origin
            || matches!(&self.link, Link::After(earlier) if earlier.is_served_from(place))
    }

    /// No value is dropped under this lock, since its destructor may expose another.
    pub(crate) fn exposed(&self) -> MutexGuard<'_, Option<Frame>> {
        match &self.link {
            Link::First(exposed) => exposed.lock().unwrap_or_else(PoisonError::into_inner),
            Link::After(earlier) => earlier.exposed(),
        }
    }
}
