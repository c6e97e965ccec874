//! What generated code calls. None of it is public API, and all of it is safe to misuse.

pub use core::convert::identity;
pub use core::future::Future;
pub use core::marker::PhantomData;
pub use core::pin::pin;
pub use std::boxed::Box;

pub use context_macros::{apply, declare_default_context, pin_closure};

pub use crate::bound::pin_future;
pub use crate::carried::Carried;
pub use crate::chain::{source, Chain};
pub use crate::entry::{
    end_init, install, install_shared, isolate, make_global, start_main, Entry, Inheriting,
    Isolated, PlainEntry, Returning,
};
pub use crate::expected::{Asked, Expected};
pub use crate::exposed::{expose, with_exposed, Exposing};
pub use crate::handover::Reuse;
pub use crate::hint::{consume, unreachable, Never, Signature};
pub use crate::init::InitCapture;
pub use crate::job::{JobCapture, Offered};
pub use crate::owned::{install_owned, IsGuessedOwn, IsOwned, Owned, Owner, SingleDefaultToOwn};
pub use crate::parameters::{receive, Call, Concrete};
pub use crate::probe::task;
pub use crate::proof::{
    prove, AddToTheTraitsContextList, Caller, ContextValue, DefaultSet, Has, InScope,
    IsGuessedType, Itself, ListTheSameTypesAsTheTrait, Needs, Present, Proofs, SingleDefault,
    TypeList,
};
pub use crate::raw::Capture;
pub use crate::read::{read, Held};
pub use crate::request::{Origin, RequestMark};
pub use crate::returned::{returned, Keeping};
pub use crate::separate::Separate;
pub use crate::spawn::{bind_job, bind_task};
pub use crate::{__block as block, __expecting as expecting, __spawned as spawned};

/// A block from this crate's edition, in which the temporaries of the last expression live to the
/// end of the enclosing statement, just as they would without the block.
#[doc(hidden)]
#[macro_export]
macro_rules! __block {
    ($($content:tt)*) => {{ $($content)* }};
}

/// As a receiver, `<() as SizedOnly<Self>>::This` hides a trait's method from `dyn Trait`, which
/// has an inherent method of the same name.
pub trait SizedOnly<T: ?Sized> {
    type This: ?Sized;
}
impl<T> SizedOnly<T> for () {
    type This = T;
}

/// A module of its own, since some of these have other libraries' names.
pub mod in_step {
    pub use crate::in_step::*;
}

/// Shadowed by the crate root's own item when `default_context!` names a single type.
pub mod fallback {
    pub use crate::proof::NoSingleDefault as __SingleDefaultContext;
}
