//! What `#[entry_context]` expands to: open a scope, then add values to it one by one.
//!
//! Adding to the open scope, rather than nesting a future for each value, lets an `init` use `?`
//! and `.await` and keeps the function's own future as small as it was.

use std::any::TypeId;
use std::pin::Pin;

use pin_project_lite::pin_project;

use crate::context::Restored;
use crate::deadline::Deadline;
use crate::defaults;
use crate::init::{InitCapture, InitsAbove};
use crate::own_context::OwnContext;
use crate::place::Place;
use crate::proof::{ContextValue, TypeList};
use crate::raw::{covering, Capture, Covers, Effect, Frame, Lease, Link, Ref};
use crate::scoped::{Policy, Scoped};

/// Whether an entry has the `isolate` option.
pub trait Isolation {
    fn effect(&self) -> Effect;
}

#[derive(Debug)]
pub struct Inheriting;
#[derive(Debug)]
pub struct Isolated;

impl Isolation for Inheriting {
    #[inline]
    fn effect(&self) -> Effect {
        Effect::Extends
    }
}
impl Isolation for Isolated {
    #[inline]
    fn effect(&self) -> Effect {
        Effect::Isolates
    }
}

/// The future of an async entry function.
pub type Entry<F, I> = Scoped<F, Entering<I>>;

/// Starts from the context of a scope that wraps it. The body then installs the values.
#[derive(Debug)]
pub struct Entering<I>(I);

impl<F, I: Isolation> Entry<F, I> {
    #[inline]
    pub fn new(isolation: I, future: F) -> Self {
        mark!(wraps::<Self>);
        Self::here(Entering(isolation), future)
    }
}

impl<I: Isolation> Policy for Entering<I> {
    const NAME: &'static str = "Entry";
    const IS_NEW_PLACE: bool = false;
    const DROPS_WHEN_DONE: bool = true;

    #[inline]
    fn effect(&self) -> Effect {
        self.0.effect()
    }

    #[inline]
    fn follow_wrapper(&self, made: &Capture) -> Option<Frame> {
        if made.is_current() {
            return None;
        }
        made.wrappers_frame()
    }
}

/// For the future that a plain entry returns. It takes on a wrapper's context as an async entry
/// does, although its values are installed already.
#[derive(Debug)]
pub struct Returning {
    called_in: Option<Place>,
    installs: fn(TypeId) -> bool,
    isolates: bool,
}

impl Returning {
    /// `L` lists the types of the entry's `init`s.
    #[inline]
    pub fn new<L: TypeList>(isolation: impl Isolation) -> Self {
        let isolates = isolation.effect() == Effect::Isolates;
        Self { called_in: Link::innermost_maker(), installs: L::contains, isolates }
    }

    #[inline]
    pub fn wrap<F>(self, future: F) -> Scoped<F, Self> {
        mark!(wraps_returned::<Scoped<F, Self>>);
        Scoped::here(self, future)
    }
}

impl Policy for Returning {
    const NAME: &'static str = "Entry";
    const IS_NEW_PLACE: bool = false;
    const DROPS_WHEN_DONE: bool = false;

    #[inline]
    fn effect(&self) -> Effect {
        Effect::Extends
    }

    fn own_context(&self) -> OwnContext {
        if self.isolates {
            OwnContext::Apart
        } else {
            OwnContext::Inherited
        }
    }

    /// Puts the wrapper's values between those that the entry installed and those it inherited.
    fn follow_wrapper(&self, made: &Capture) -> Option<Frame> {
        covering(self.called_in.filter(|place| *place != Place::current())?)?;
        let (own, wrapper) = (&made.frame, Frame::current());
        let installed = own.values().filter(|value| (self.installs)(value.type_id()));
        let admitted =
            wrapper.values().filter(|value| !self.isolates || own.contains(value.type_id()));
        let frame = Frame::gather(installed.chain(admitted).chain(own.values()));
        // Installing the wrapper's again leaves the earlier of the two.
        Some(
            match wrapper.get::<Deadline>().filter(|_| (self.installs)(TypeId::of::<Deadline>())) {
                Some(deadline) => frame.with(*deadline),
                None => frame,
            },
        )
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
    pub fn new(isolation: impl Isolation) -> Self {
        Self {
            link: Link::new(Place::current(), Covers::Maker(Place::current(), isolation.effect())),
        }
    }

    /// For a spawned job, which installs nothing. The scope covers nothing new, but tells start-up
    /// closures that the context is meant for them.
    #[inline]
    pub fn open(self: Pin<&mut Self>) {
        self.into_ref().project_ref().link.push();
    }

    #[inline]
    pub fn enter(self: Pin<&mut Self>) -> Restored {
        self.open();
        Restored::to(Lease::new(Frame::current(), Place::current()).make_current())
    }
}

/// Gives the innermost scope a new frame, and so a new place. The values that it loses are
/// dropped last, so that their destructors find the scope whole.
#[inline]
fn replace_context(context: Lease) {
    Link::move_current(context.place);
    drop(context.make_current());
}

#[inline]
pub fn install<T: ContextValue>(value: T) {
    mark!(installs::<T>);
    #[inline(never)]
    fn shadow<T: ContextValue>(value: T) {
        replace_context(Lease::current_with(value));
    }

    if let Err(value) = Lease::add_to_current(value) {
        shadow(value);
    }
}

/// Follows an `init` that made closures. `Proved` lists the types that it could rely on.
pub fn end_init<Proved: TypeList>(capture: InitCapture) {
    if let Some(inits) = capture.narrow::<Proved>() {
        replace_context(Lease::current_with(inits));
    }
}

/// Installs a value that another scope already holds.
pub fn install_shared<T: ContextValue>(value: impl Into<Ref<T>>) {
    mark!(installs::<T>);
    let value = value.into();
    if let Some(deadline) = Ref::erased(&value).downcast::<Deadline>() {
        return install(*deadline);
    }
    replace_context(Lease::fresh(Frame::current().with_shared(Ref::erased(&value))));
}

/// Drops every value whose type is not in `L`.
pub fn isolate<L: TypeList>() {
    mark!(isolates::<L>);
    let frame = Frame::current();
    let is_kept = |ty| L::contains(ty) || ty == TypeId::of::<InitsAbove>();
    let kept = frame.values().filter(|value| is_kept(value.type_id()));
    replace_context(Lease::fresh(Frame::gather(kept)));
}

/// Makes the installed `T` the process-wide default, unless there is one.
pub fn make_global<T: ContextValue>() {
    mark!(sets_default::<T>);
    if let Some(value) = Ref::<T>::from_frame(&Frame::current()) {
        let _first_call_wins = defaults::set::<T, _>(value, |value| Ref::erased(&value).clone());
    }
}

/// Ends the `init`s of `main`, whose closures serve every request.
pub fn start_main() {
    mark!(starts_main);
    replace_context(Lease::new(Frame::current(), Place::fresh_for_main()));
}
