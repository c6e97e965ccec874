//! What `#[entry_context]` expands to: open a scope, then add values to it one by one.
//!
//! Adding to the open scope, rather than nesting a future for each value, lets an `init` use `?`
//! and `.await` and keeps the function's own future as small as it was.

use std::fmt;
use std::future::Future;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::capture::{resolve, Resolved, Restored};
use crate::cover::Cover;
use crate::proof::{ContextValue, TypeList};
use crate::raw::{Effect, Frame, Link, Place, State};
use crate::{defaults, Ref};

/// Whether an entry has the `isolate` option.
pub trait Isolation {
    const ISOLATES: bool;
}

#[derive(Debug)]
pub struct Inheriting;
#[derive(Debug)]
pub struct Isolated;

impl Isolation for Inheriting {
    const ISOLATES: bool = false;
}
impl Isolation for Isolated {
    const ISOLATES: bool = true;
}

const fn effect<I: Isolation>() -> Effect {
    if I::ISOLATES {
        Effect::Isolates
    } else {
        Effect::Extends
    }
}

pin_project! {
    /// The scope of an async entry function.
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Entry<F, I: Isolation> {
        #[pin]
        future: Option<F>,
        cover: Cover,
        isolation: PhantomData<I>,
    }

    impl<F, I: Isolation> PinnedDrop for Entry<F, I> {
        #[inline]
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            if this.future.is_some() {
                this.cover.start(follow_wrapper);
                this.cover.run(effect::<I>(), || this.future.set(None));
            }
        }
    }
}

impl<F, I: Isolation> Entry<F, I> {
    #[inline]
    pub fn new(_: I, future: F) -> Self {
        Self {
            future: Some(future),
            cover: Cover::pending(State::new(Frame::current(), Place::current())),
            isolation: PhantomData,
        }
    }
}

fn follow_wrapper(frame: Frame, made_in: Place) -> Frame {
    match resolve(&frame, made_in) {
        Resolved::Own => frame,
        Resolved::Current => Frame::current(),
        Resolved::Merged(merged) => merged,
    }
}

impl<F: Future, I: Isolation> Future for Entry<F, I> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.cover.start(follow_wrapper);
        this.cover.poll(effect::<I>(), this.future, cx)
    }
}

impl<F, I: Isolation> fmt::Debug for Entry<F, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry").finish_non_exhaustive()
    }
}

pin_project! {
    /// The scope of a plain entry function. A pinned local rather than a closure, so that the
    /// body stays the function's own.
    #[derive(Debug)]
    pub struct PlainEntry {
        #[pin]
        link: Link,
    }
}

impl PlainEntry {
    #[inline]
    pub fn new<I: Isolation>(_: I) -> Self {
        Self { link: Link::new(Place::current(), Place::current(), effect::<I>()) }
    }

    #[inline]
    pub fn enter(self: Pin<&mut Self>) -> Restored {
        self.into_ref().project_ref().link.push();
        let previous = State::new(Frame::current(), Place::current()).make_current();
        Restored::new(Some(previous))
    }
}

/// Gives the innermost scope a new frame, and so a new place. The values that it loses are
/// dropped last, so that their destructors find the scope whole.
#[inline]
fn replace_state(state: State) {
    Link::move_innermost(state.place);
    drop(state.make_current());
}

fn replace_frame(frame: Frame) {
    replace_state(State::with_spares(frame, Place::fresh()));
}

#[inline]
pub fn install<T: ContextValue>(value: T) {
    replace_state(State::current_with(value));
}

/// Installs a value that another scope already holds.
pub fn install_shared<T: ContextValue>(value: impl Into<Ref<T>>) {
    let value = value.into();
    replace_frame(Frame::gather(
        [Ref::erased(&value)].into_iter().chain(Frame::current().values()),
    ));
}

/// Drops every value whose type is not in `L`.
pub fn isolate<L: TypeList>() {
    let frame = Frame::current();
    replace_frame(Frame::gather(frame.values().filter(|value| L::contains(value.type_id()))));
}

/// Makes the installed `T` the process-wide default, unless there is one.
pub fn make_global<T: ContextValue>() {
    if let Some(value) = Ref::<T>::from_frame(&Frame::current()) {
        let _first_call_wins = defaults::set::<T, _>(value, |value| Ref::erased(&value).clone());
    }
}
