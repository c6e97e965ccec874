//! What generated code calls. None of it is public API, and all of it is safe to misuse.

mod expected;
mod hint;
pub mod in_step;
mod layer;
mod parameter;
mod pool;
mod probe;
mod proof;
mod returned;

pub use core::convert::identity;
pub use core::future::Future;
pub use core::marker::PhantomData;

pub use context_macros::{apply, bind_closure, declare_default_context, if_checked_by_build};

pub use self::expected::{Asked, Expected};
pub use self::hint::{call_with, consume, unreachable, Never};
pub use self::layer::LayerContext;
pub use self::parameter::Parameter;
pub use self::pool::Receiver;
pub use self::probe::task;
pub use self::proof::{
    prove, read, read_unproven, AddToTheTraitsContextList, Caller, DefaultSet, Has, InScope,
    IsGuessedType, Itself, ListTheSameTypesAsTheTrait, Needs, Present, Proofs, Required,
    SingleDefault,
};
pub use self::returned::{returned, Returned, Returns};
pub use crate::carry::{
    bind_task, current_values, enter_snapshot, run_under, EnterOnDrop, Entered, Inheritance, Job,
    LeaveOnDrop, Snapshot,
};
pub use crate::owned::{
    install_owned, watch_locks, AfterCommit, Beginning, Committer, IsGuessedOwn, IsOwned, Owned,
    Owner, Section, Settled, SingleDefaultToOwn, Supervisor,
};
pub use crate::scope::{
    install, install_shared, isolate, make_global, Entering, Entry, PlainEntry, RequestClock,
};
pub use crate::types::{ContextValue, NotARef, ThisIsARefSoUseSnapshotWithShared, TypeList};
pub use crate::{__block as block, __bound_result as bound_result, __spawned as spawned};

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

/// Shadowed by the crate root's own item when `default_context!` names a single type.
pub mod fallback {
    pub use super::proof::NoSingleDefault as __SingleDefaultContext;
}
