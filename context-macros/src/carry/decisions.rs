//! What is to be done to a body, as plain data.

use std::collections::{BTreeMap, HashMap};
use std::ptr;

use proc_macro2::{Ident, Span};
use syn::{Expr, Macro, TypeFnPtr};

use super::pieces::Piece;

/// An expression or macro call, by its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node(usize);

impl Node {
    pub(super) fn of(expr: &Expr) -> Self {
        match expr {
            Expr::Macro(call) => Self::of_macro(&call.mac),
            _ => Self(ptr::from_ref(expr).addr()),
        }
    }

    pub(super) fn of_macro(call: &Macro) -> Self {
        Self(ptr::from_ref(call).addr())
    }
}

/// An index into [`Decisions::bodies`].
pub(super) type BodyId = usize;
pub(super) const FUNCTION: BodyId = 0;

#[derive(Default)]
pub(super) struct Decisions {
    /// The function's own, then each closure, async block and stream in the order they start.
    pub(super) bodies: Vec<Body>,
    /// For each node, innermost first.
    pub(super) steps: HashMap<Node, Vec<Step>>,
    /// The arguments of each macro call, parsed. Steps name the nodes in these too.
    pub(super) arguments: HashMap<Node, Vec<Piece>>,
    /// The function's parameters that it gives to a pool.
    pub(super) pooled_params: Vec<Ident>,
}

#[derive(Default)]
pub(super) struct Body {
    pub(super) parent: BodyId,
    /// It opens with a capture, for the closures in it to borrow.
    pub(super) lends_capture: bool,
    /// One of those closures is given to a pool.
    pub(super) lends_to_job: bool,
    /// `None` for a closure that gets no capture of its own.
    pub(super) carry: Option<Carry>,
    /// The call before which its statements go, if a closure can't be turned into a block.
    pub(super) host: Option<Node>,
    /// The closures with a separate capture that it uses, and whose captures it needs too.
    /// Each is `true` if it is moved or copied there.
    pub(super) inherits: BTreeMap<BodyId, bool>,
    /// It may outlive its parent, so it owns its copies of those captures.
    pub(super) may_outlive: bool,
    pub(super) is_move: bool,
    /// The variable that a closure is put in.
    pub(super) name: Option<Ident>,
    /// How many variables it needs for [`Joining::Lent`].
    pub(super) loans: usize,
    /// The last token of a closure, as it was written.
    pub(super) end: Option<Span>,
    /// The `#[context]` parameters that it reads for itself.
    pub(super) rereads: Vec<Ident>,
}

/// How a closure gets its context back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Carry {
    pub(super) hold: Hold,
    pub(super) entrance: Entrance,
    pub(super) source: Source,
    /// An async closure that owns something is no `Fn`. A plain one that returns a future is.
    pub(super) becomes_plain: bool,
}

/// Where the capture that a closure owns comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    Thread,
    /// This chain, whose source's type says whether a real one is needed.
    Chain(usize),
    /// The `init` that it is written in.
    Init,
}

/// How a closure holds its capture. This decides only what compiles: a closure that compiles runs
/// under the right context, and holds and drops the user's variables as it did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Hold {
    /// Owns it, as a closure that is `move` already or has nothing else to capture.
    Move,
    /// Owns it by dropping it in code that never runs, so it is an `Fn` only where one is expected.
    Consume,
    /// Borrows its parent's, so it stays `Copy` but can't escape.
    Borrow,
    /// Borrows one that is made just before its `let`, inside whatever scope a macro has opened.
    BorrowNearer,
    /// Takes it as an argument, so it stays `Copy` and can escape. Each use of it is rewritten.
    Separate,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Entrance {
    pub(super) pool: Option<Pool>,
    /// It is the whole of a spawned job, and so a scope like a spawned task.
    pub(super) is_spawned: bool,
}

/// How sure it is that a closure is a pool's job, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pool {
    /// The callee has an everyday name that rayon uses too.
    NamedLikeRayon,
    /// It is named `spawn`, or starts with `par_`.
    NamedLikeSpawn,
    Certain,
}

#[derive(Clone)]
pub(super) enum Step {
    /// Does what this closure's, async block's or stream's [`Body`] says.
    Body(BodyId),
    /// Runs first the statements that were left for this call to host.
    Host,
    /// Lets a callee that turns out to be a wrapper, and no pool, win over its job.
    Offer {
        to_any_scope: bool,
    },
    Wrap(Wrapper),
    /// Asks whether this is a standard iterator or sequence, in which a chain runs in place.
    Source {
        chain: usize,
        is_iterator: bool,
        host: Node,
    },
    /// A call, borrow or move of a closure with a separate capture, in the body `from`.
    Use {
        closure: BodyId,
        from: BodyId,
        how: Joining,
    },
    /// Gives an assertion the message that quotes its condition as it was written.
    Quote(&'static str),
    /// A `fn` pointer can't capture. As a `const` item it is outside the function's proof.
    Pointer(Box<TypeFnPtr>),
    /// Nor can an inline `const`. A copy of it in a nested function is outside the proof.
    WithholdProof,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Joining {
    Called,
    /// Moved or copied, as the compiler decides.
    Passed,
    /// It may or may not have been moved, so it is copied, which the compiler must allow.
    Copied,
    /// Borrowed from this variable of the body, since a temporary might not last long enough.
    Lent(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Wrapper {
    /// An async block.
    Future,
    /// The value of a macro, if it is a stream.
    Stream { has_yield: bool },
    /// A spawned async block.
    Task,
    /// A closure that is given to a thread's `spawn`.
    Job,
    /// The argument of tokio's `spawn`, if it is a future.
    MaybeTask,
    /// The argument of a thread's `spawn`, if it is a function.
    MaybeJob,
    /// The argument of any other `spawn`, if it is a future or a function.
    MaybeWork { binds_functions: bool },
    /// A closure in an `init`, unless its callee takes a `fn` pointer.
    MaybePointer,
    /// A returned value, if it is a future or stream.
    Returned,
    /// The argument of a returned `Box::pin`, if that is expected to be a `dyn` future or stream.
    Pinned,
    /// A returned `.boxed()`, if that is a `dyn` future.
    Boxed,
}
