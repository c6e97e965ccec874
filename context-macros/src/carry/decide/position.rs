//! What the code around an expression does with its value.

use crate::carry::decisions::{Entrance, Node};

#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub(super) usage: Usage,
    pub(super) site: Site,
    pub(super) entrance: Entrance,
    pub(super) host: Option<Node>,
    pub(super) chain: Option<usize>,
    /// It is given to a parallel iterator that is run on the spot, and so goes no further.
    pub(super) is_used_up: bool,
    pub(super) result: Outcome,
}

/// For a variable. Some name the whole expression that a separate capture has to be added to.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Usage {
    #[default]
    Moved,
    /// Put in another variable, which then counts as the same one.
    Renamed,
    Cloned(Node),
    Called(Node),
    Lent(Node),
    /// An operand, which is as good as never moved.
    Read,
    /// A receiver, a scrutinee or a macro's argument, which may or may not be moved.
    Unknown,
}

impl Usage {
    pub(super) fn may_consume(self) -> bool {
        !matches!(self, Self::Lent(_) | Self::Read)
    }
}

/// For a closure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Site {
    /// Given to a callee that is known to take any `Fn`, `FnMut` or `FnOnce`.
    Adapter,
    /// Given to a pool or spawner, returned or boxed, where it is expected to be some `Fn`.
    Escaping,
    /// Given to a thread's `spawn`.
    Thread,
    /// Given to an unknown callee.
    Argument,
    /// Called where it is written. An async block here is awaited or spawned.
    Called,
    /// Given to `in_current_context!`.
    Pinned,
    /// Given to an unknown macro, which may match `|$name| $body` and never make a closure of it.
    Shape,
    /// Given to a macro that sounds like a spawn.
    Spawning,
    /// The value of a `let`, whose later uses decide.
    Variable,
    #[default]
    Stored,
}

/// Where the value ends up, itself or as a part of a tuple, array or constructor.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    pub(super) is_returned: bool,
    pub(super) is_installed: bool,
    /// The `fn` pointer in the type that is written for it, as an index into the decider's list.
    pub(super) pointer: Option<usize>,
}

impl Position {
    pub(super) fn with(usage: Usage) -> Self {
        Self { usage, ..Self::default() }
    }

    pub(super) fn at(site: Site) -> Self {
        Self { site, ..Self::default() }
    }

    /// For an expression that becomes this one's value, or a part of it.
    pub(super) fn part(self) -> Self {
        Self { result: self.result, ..Self::default() }
    }
}
