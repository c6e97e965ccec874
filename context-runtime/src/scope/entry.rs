//! What `#[entry_context]` expands to: open a scope, then add values to it one by one.
//!
//! Adding to the open scope, rather than nesting a future for each value, lets an `init` use `?`
//! and `.await` and keeps the function's own future as small as it was.

use super::adding::frame_with_shared;
use super::deadline::admit;
use super::defaults;
use super::running::{around, Open, Rank, TaskId};
use super::scoped::{Policy, Scoped};
use crate::store::{Frame, Lease, Ref};
use crate::types::{ContextValue, TypeList};

/// The future of an async entry function.
pub type Entry<F, const ISOLATES: bool> = Scoped<F, Entering<ISOLATES>>;

/// Starts from the context of whoever polls it. The body then installs the values.
#[derive(Debug)]
pub struct Entering<const ISOLATES: bool>;

impl<F, const ISOLATES: bool> Entry<F, ISOLATES> {
    #[inline]
    pub fn new(future: F) -> Self {
        mark!(wraps::<Self>);
        Self::with(Entering, Frame::EMPTY, future)
    }
}

impl<const ISOLATES: bool> Policy for Entering<ISOLATES> {
    const NAME: &'static str = "Entry";
    const DROPS_WHEN_DONE: bool = true;
    const STANDS_APART: bool = ISOLATES;

    #[inline]
    fn start(&self, context: &mut Lease, task: TaskId) -> Rank {
        // It was made with the empty frame, so there is nothing to drop.
        std::mem::forget(std::mem::replace(context, Lease::new(around(task))));
        Rank::chosen()
    }
}

/// The scope of a plain entry function.
#[derive(Debug)]
pub struct PlainEntry;

impl PlainEntry {
    #[inline]
    pub fn open() -> Open {
        let task = TaskId::current();
        Open::new(around(task), task, Rank::chosen())
    }
}

/// Gives the innermost scope a new frame. The values that it loses are dropped last, so that their
/// destructors find the scope whole.
#[inline]
fn replace_context(frame: Frame) {
    drop(Lease::fresh(frame).make_current());
}

/// An entry that `isolates` starts afresh, so an outer deadline does not shorten its own.
#[inline]
pub fn install<T: ContextValue>(value: T, isolates: bool) {
    mark!(installs::<T>);
    #[inline(never)]
    fn shadow<T: ContextValue>(value: T, isolates: bool) {
        // Taking the thread's own count spares the atomic operations of a second one.
        let outer = Lease::new(Frame::EMPTY).make_current();
        replace_context(outer.replacing(if isolates { value } else { admit(value, &outer) }));
    }

    if let Err(value) = Lease::add_to_current(value) {
        shadow(value, isolates);
    }
}

/// Installs a value that another scope already holds.
pub fn install_shared<T: ContextValue>(value: impl Into<Ref<T>>, isolates: bool) {
    mark!(installs::<T>);
    let value = value.into();
    let frame = match isolates {
        true => Frame::current().with_shared(Ref::erased(&value)),
        false => frame_with_shared(Frame::current(), Ref::erased(&value)),
    };
    // A handler's `Ctx<T>` is usually the very value that a layer has installed.
    if !frame.is_current() {
        replace_context(frame);
    }
}

/// Drops every value whose type is not in `L`.
pub fn isolate<L: TypeList>() {
    mark!(isolates::<L>);
    let frame = Frame::current();
    replace_context(Frame::gather(frame.values().filter(|value| L::contains(value.type_id()))));
}

/// Makes the installed `T` the process-wide default, unless there is one.
pub fn make_global<T: ContextValue>() {
    mark!(sets_default::<T>);
    if let Some(value) = Ref::<T>::from_frame(&Frame::current()) {
        let _first_call_wins = defaults::set::<T, _>(value, |value| Ref::erased(&value).clone());
    }
}
