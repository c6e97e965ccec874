//! The forms that a handed parameter can take.

use syn::{TraitBound, Type, TypePath};

use super::bounds::Callable;

pub(crate) enum Work {
    Future,
    IntoFuture,
    /// A boxed future that is passed on, and so must keep its type.
    BoxedFuture,
    /// A closure that a plain entry runs on its own thread. It needs no wrapper.
    InPlace,
    Closure(Box<Closure>),
}

pub(crate) struct Closure {
    pub(crate) callable: Callable,
    pub(crate) owner: Owner,
    pub(crate) borrow: Option<Borrow>,
    pub(crate) reuse: Reuse,
    /// Whether its result is a future that can be handed over too.
    pub(crate) gives_future: bool,
    /// Whether the body gives it to a pool as it is, and not inside a closure that is the job.
    pub(crate) is_job: bool,
}

/// What holds a closure parameter, and calls it.
pub(crate) enum Owner {
    Closure,
    /// That closure as a `Box<dyn Fn + these>`. Passed back to the entry, as a recursive function
    /// would, any other wrapper gives a new type at each level, and the compiler never finishes.
    Erased(Vec<TraitBound>),
    /// A box of the same type, unless one of `named` turns out to be a type parameter.
    SameBox {
        auto_traits: Vec<TraitBound>,
        named: Vec<TypePath>,
    },
}

/// The parameter becomes a reference to its owner.
pub(crate) struct Borrow {
    pub(crate) mutable: bool,
    /// The `dyn` type that it must point to.
    pub(crate) target: Option<Type>,
}

/// As the runtime's type of this name.
#[derive(Clone, Copy)]
pub(crate) enum Reuse {
    Never,
    Lent,
    Stored,
}
