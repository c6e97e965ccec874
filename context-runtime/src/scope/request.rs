//! The context value by which layers know a request. It goes wherever the request's context does.

use std::any::TypeId;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::store::{Frame, Value};

#[derive(Debug)]
pub struct RequestMark {
    id: u64,
    /// The values that were exposed to outer middleware, until the request is answered.
    exposed: Mutex<Option<Frame>>,
}

impl RequestMark {
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT.fetch_add(1, Relaxed), exposed: Mutex::new(Some(Frame::EMPTY)) }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// No value is dropped under this lock, since its destructor may expose another.
    pub(crate) fn exposed(&self) -> MutexGuard<'_, Option<Frame>> {
        self.exposed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether values of this type are the library's own notes in a context.
pub(crate) fn is_ours(type_id: TypeId) -> bool {
    type_id == TypeId::of::<RequestMark>()
}

/// The names of the types that users installed in `frame`.
pub(crate) fn type_names(frame: &Frame) -> impl Iterator<Item = &'static str> + '_ {
    frame.values().filter(|value| !is_ours(value.type_id())).map(Value::type_name)
}
