//! Keeps values out of the code and the objects whose types could not hold them.
//!
//! Values have no types here, and an opaque call may return all that it was given. So a string that
//! was parsed beside the application's state seems to hold that state, and would carry it into each
//! library that it is passed to. But a type can only hold what its own crates can name. So a
//! database's pool holds none of the user's objects, and no `dyn` value that only a server calls.
//!
//! To leave out too much is safe: code that does not arrive is found by its type, or is reported.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::Frame;
use super::transfer::Input;
use super::{Engine, Models};
use crate::domain::{Allocation, Atom, Base, Holds, Interned, Object, Pointer, Record, Tag, Value};
use crate::graph::{CallType, FunctionId, Graph, Pointee};
use crate::ir::{TypeKey, names};

/// The crates that a function's name has, in order. `None` if it can be given anything.
type Named = Option<Interned<Vec<String>>>;

#[derive(Default)]
pub(super) struct Visibility<'a> {
    named: FxHashMap<FunctionId, Named>,
    reach: FxHashMap<Interned<Vec<String>>, Rc<FxHashSet<&'a str>>>,
    callers: FxHashMap<TypeKey, FxHashSet<&'a str>>,
    seen: FxHashMap<(Interned<Vec<String>>, Value), Value>,
}

impl<'a> Visibility<'a> {
    fn named(&mut self, graph: &Graph<'_>, models: &dyn Models, function: FunctionId) -> Named {
        *self.named.entry(function).or_insert_with(|| {
            if models.is_users(function) {
                return None;
            }
            let (program, name) = (graph.program, graph.program.name(function));
            let full = match program.is_generic(function) {
                true => program.full_name(function),
                false => name.short.to_owned(),
            };
            let mut crates = Vec::from_iter(names::crates_in(&full).chain([name.defining_crate]));
            let is_open = full.contains("dyn ") || full.contains("fn(");
            crates.sort_unstable();
            crates.dedup();
            (!is_open && !crates.iter().any(|it| models.is_users_crate(it)))
                .then(|| Vec::from_iter(crates.into_iter().map(str::to_owned)).into())
        })
    }
}

impl<'a> Engine<'a> {
    /// As much of `value` as `function` could be given.
    fn seen_by(&mut self, function: FunctionId, value: Value) -> Value {
        if !value.holds(Holds::TOKEN | Holds::SHARED) {
            return value;
        }
        let Some(named) = self.visibility.named(self.graph, self.models, function) else {
            return value;
        };
        if let Some(seen) = self.visibility.seen.get(&(named, value)) {
            return *seen;
        }
        let graph = self.graph;
        let reach = self.visibility.reach.entry(named);
        let reach = reach.or_insert_with(|| graph.crates_used_by(named.get()).into()).clone();
        let each = value.atoms().filter_map(|atom| match atom {
            Atom::Token(token) => token
                .code()
                .is_none_or(|code| self.is_called_in(&code, &reach))
                .then_some(atom.into()),
            Atom::Pointer(pointer) => match pointer.base {
                Base::Shared(object) => self.is_named_in(object, &reach).then_some(atom.into()),
                _ => Some(atom.into()),
            },
            _ => Some(Value::from(atom)),
        });
        let seen = Value::from_iter(Vec::from_iter(each));
        self.visibility.seen.insert((named, value), seen);
        seen
    }

    fn is_called_in(&mut self, code: &Pointee, crates: &FxHashSet<&str>) -> bool {
        let (graph, models) = (self.graph, self.models);
        let mut telling = Vec::from_iter(code.methods());
        // Precompiled code calls closures and errors, so any crate may have one of those.
        telling.retain(|method| models.call_type(code, *method) != CallType::Common);
        let is_called = |method: &FunctionId| {
            let key = graph.program.function(*method).type_key;
            let callers = self.visibility.callers.entry(key).or_insert_with(|| {
                let callers = graph.indirect_callers(key, models).into_iter();
                callers.map(|it| graph.program.name(it).defining_crate).collect()
            });
            !callers.is_disjoint(crates)
        };
        telling.is_empty()
            || code.destructor().is_some_and(|it| graph.follows(it))
            || telling.iter().any(is_called)
    }

    fn is_named_in(&mut self, object: Object, crates: &FxHashSet<&str>) -> bool {
        let Allocation::Heap { maker, .. } = *object.allocation else { return true };
        match self.visibility.named(self.graph, self.models, maker) {
            Some(named) => named.iter().all(|it| crates.contains(it.as_str())),
            None => !names::crates_in(&self.graph.program.full_name(maker))
                .any(|it| !crates.contains(it)),
        }
    }

    /// As much of `record` as `object` could hold.
    pub(super) fn held_by(&mut self, object: Object, record: Record) -> Record {
        let Allocation::Heap { maker, .. } = *object.allocation else { return record };
        record.map(|value| self.seen_by(maker, value))
    }

    /// As much of `record` as may be meant for `object`, by a write whose place is not known.
    ///
    /// Such a write goes to every object in a struct that has lost its layout. If a middleware's own
    /// futures and services got into those, they would come back with each request, and grow.
    pub(super) fn meant_for(&self, object: Object, record: Record) -> Record {
        let is_private = |object: Object| {
            matches!(*object.allocation, Allocation::Heap { is_private: true, .. })
        };
        if !is_private(object) {
            return record;
        }
        let (graph, models) = (self.graph, self.models);
        let is_users = |atom| match atom {
            Atom::Token(token) => match *token.tag {
                Tag::Code { code, maker, .. } => {
                    !models.is_followed_by_value(&maker)
                        && code.functions().any(|(_, it)| {
                            models.is_users(it)
                                || graph.matters_to_all(it)
                                    && models.call_type(&code, it) != CallType::Polled
                        })
                }
                Tag::Wrapper { .. } | Tag::Snapshot { .. } => true,
                Tag::Layer { .. } | Tag::Deferred(_) | Tag::Route(_) => false,
            },
            Atom::Pointer(Pointer { base: Base::Shared(other), .. }) => !is_private(other),
            _ => true,
        };
        record.map(|value| value.only(is_users))
    }
}

impl Frame<'_, '_> {
    pub(super) fn seen_by(&mut self, function: FunctionId, value: Value) -> Value {
        self.engine.seen_by(function, value)
    }

    /// A callee's input, with the place that each piece is from.
    pub(super) fn input_for(
        &mut self,
        function: FunctionId,
        arguments: &[Value],
    ) -> (Input, Vec<Pointer>) {
        let (mut input, places) = self.copy_out(arguments);
        // What leads to a model or to the user's code needs what it is given, however it got there.
        if !self.graph().matters_to_all(function) {
            input.arguments.iter_mut().for_each(|it| *it = self.seen_by(function, *it));
            for piece in &mut input.pieces {
                *piece = piece.map(|it| self.seen_by(function, it));
            }
        }
        (input, places)
    }
}
