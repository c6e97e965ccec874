//! Following data, which only the search for leaks does.
//!
//! A read then gives an [`Atom::Derived`], which the engine carries along like any other atom. This
//! file has the few places where data needs more than that, and what is noted about storage.

use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::Frame;
use super::trace::Action;
use crate::domain::{Allocation, Atom, Base, Holds, Label, Object, Record, Type, Value, WORD};
use crate::graph::FunctionId;
use crate::ir::{Place, Slice};

/// What to follow.
#[derive(Debug, Default)]
pub struct Flows {
    pub types: FxHashSet<Type>,
    /// In each function that installs one of the types, what it makes the value of. A key that is
    /// made of the same things is as good as one that is made of the value.
    pub ingredients: FxHashMap<FunctionId, Vec<(Type, Slice)>>,
}

/// A cell, a map or a cache.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Storage {
    /// With its generic arguments.
    pub ty: Type,
    /// The pointer to it.
    pub at: Value,
}

/// How something gets into storage.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Fill {
    /// The first caller's value is kept, and all callers get it.
    Once,
    /// The same, for the work of several callers together, whatever their keys.
    Batch,
    /// Through a map's entry, if that is vacant.
    Entry,
    /// In place of what was there.
    Insert,
    /// The same, by an assignment through a lock's guard.
    Assign,
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Filling {
    pub how: Fill,
    pub storage: Storage,
    pub key: Value,
    /// What is stored, or else what the closure or future that computes it has captured.
    pub value: Value,
    /// The method that does it.
    pub by: Option<FunctionId>,
}

/// What the user's code does that bears on leaks. Its values have no layout.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Access {
    /// It may share something. This is all that is noted while data is not followed.
    Touches,
    /// It calls this constructor.
    Makes(FunctionId),
    /// It calls this `clone` on that pointer.
    Clones(FunctionId, Value),
    LooksUp {
        storage: Storage,
        key: Value,
    },
    Fills(Filling),
    /// It branches on something that was looked up.
    Tests(Value),
    Compares(Value, Value),
    /// It hands this to something other than a log.
    Uses(Value),
    /// It takes work from the queue that this leads to.
    Receives(Value),
    /// It sends something or wakes someone, with whether that is the reply to one message.
    Signals {
        is_reply: bool,
    },
    /// It makes or waits on a channel, or on something else that a task can signal through.
    Listens,
    /// It spawns a task that has captured this.
    Spawns(Value),
}

impl<'a> Frame<'_, 'a> {
    pub fn flows(&self) -> Option<&'a Flows> {
        self.engine.models.flows()
    }

    /// What a read of `ty` gives.
    pub fn read_of(&self, ty: Type) -> Record {
        let is_followed = self.flows().is_some_and(|flows| flows.types.contains(&ty));
        if is_followed { Record::filled(Atom::Derived(ty).into()) } else { Record::EMPTY }
    }

    /// Whether the running instruction is the user's own.
    pub fn is_in_users_code(&self) -> bool {
        self.library().is_none() && self.inlined == 0
    }

    pub fn note_access(&mut self, access: Access) {
        self.note(Action::Access(access.into()));
    }

    /// What the last look-up in this visit that gave `found` was for.
    pub fn last_look_up(&self, found: Value) -> Option<(Storage, Value)> {
        self.visit().events.iter().rev().find_map(|event| match event.access()? {
            Access::LooksUp { storage, key } if found.has_label(Label::Found(storage.ty)) => {
                Some((storage, key))
            }
            _ => None,
        })
    }

    pub(super) fn observe_branch(&mut self, condition: Value) {
        if !condition.holds(Holds::DERIVED) || !self.is_in_users_code() {
            return;
        }
        let derived = condition.only(|atom| matches!(atom, Atom::Derived(_)));
        self.deciding = self.deciding.join(derived.weakened());
        if condition.labels().any(|label| matches!(label, Label::Found(_))) {
            self.note_access(Access::Tests(condition));
        }
    }

    pub fn observe_comparison(&mut self, one: Value, other: Value) {
        if one.holds(Holds::DERIVED) && other.holds(Holds::DERIVED) && self.is_in_users_code() {
            self.note_access(Access::Compares(one, other));
        }
    }

    pub(super) fn observe_write(&mut self, to: Value, record: Record) {
        if !to.holds(Holds::DERIVED) || !self.is_in_users_code() {
            return;
        }
        for label in to.labels() {
            let Label::Guarded(ty) = label else { continue };
            let (storage, value) = (Storage { ty, at: to }, self.flattened(record.all()));
            self.note_access(Access::Uses(value));
            self.note_access(Access::Fills(Filling {
                how: Fill::Assign,
                storage,
                key: Value::NONE,
                value,
                by: None,
            }));
        }
    }

    /// The labels for a register, or for what is written at a place, as an ingredient.
    pub(super) fn as_ingredient(&self, is_in: impl Fn(&Slice) -> bool) -> Value {
        let flows = self.flows().filter(|_| self.inlined == 0);
        let Some(slices) = flows.and_then(|it| it.ingredients.get(&self.visit().function)) else {
            return Value::NONE;
        };
        slices
            .iter()
            .filter(|(_, slice)| is_in(slice))
            .map(|(ty, _)| Atom::Label(Label::Related(*ty)))
            .collect()
    }

    pub(super) fn as_ingredient_at(&self, place: Place) -> Value {
        self.as_ingredient(|slice| slice.places.contains(&place))
    }

    /// Adds labels to the first word that `to` points to, if that is in a variable.
    pub fn label(&mut self, to: Value, labels: Value) {
        let is_exact = |atom| matches!(atom, Atom::Pointer(it) if it.is_exact && matches!(it.base, Base::Local(_)));
        if !labels.is_empty() && !to.only(is_exact).is_empty() {
            self.add(to.only(is_exact), Record::at(0..WORD, labels));
        }
    }
}

/// What is kept of data that is written to a shared object. Its fields are often not told apart, so
/// one request's row in it would make all that is read from there seem to be that request's. A
/// channel holds nothing but its messages, which may well be keys.
pub(super) fn as_shared(object: Object, record: Record) -> Record {
    if !record.holds(Holds::DERIVED) {
        return record;
    }
    let is_channel = matches!(*object.allocation, Allocation::Heap { header: 0, .. });
    record.map(|value| {
        let value = if value.holds(Holds::DERIVED) { value.flattened() } else { value };
        value.without_flows().join(if is_channel { value.weakened() } else { Value::NONE })
    })
}
