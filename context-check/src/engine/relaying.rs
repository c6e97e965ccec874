//! Which values make a library's code worth searching.
//!
//! A driver or a client boxes a great many futures and errors of its own. Their types are often
//! those of the user's, so only the values can tell that none of them leads to a read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;
use super::frame::Frame;
use super::trace::Action;
use crate::domain::{Atom, Base, Holds, Interned, Pointer, Tag, Token, Value};
use crate::graph::{CallType, FunctionId, Pointee};
use crate::ir::{TypeKey, UNBOUNDED};

/// How many library functions are opened one inside the other, to see a closure or an error called.
const DEEPEST_FOR_CALLBACKS: usize = 12;

#[derive(Default)]
pub(super) struct Relaying {
    /// The first idle code that was met with each list of method types.
    idle: FxHashMap<Vec<(Option<u32>, TypeKey)>, Interned<Pointee>>,
    has_token_that_matters: FxHashMap<Value, bool>,
}

impl Engine<'_> {
    /// The one token that is used for all idle code of this type, so that values stay small.
    pub(super) fn idle_like(&mut self, code: Pointee) -> Interned<Pointee> {
        let methods = code.functions().filter(|(slot, _)| *slot != Some(0));
        let types = methods.map(|(slot, it)| (slot, self.graph.program.function(it).type_key));
        *self.relaying.idle.entry(types.collect()).or_insert_with(|| code.into())
    }

    /// A library that erases an error's type by hand, as anyhow does, has a table of pointers.
    pub(super) fn may_be_error(&self, code: &Pointee, method: FunctionId) -> bool {
        self.models.describes_error(method)
            || matches!(code, Pointee::Function(_)) && !self.models.is_users(method)
    }

    /// Whether it has a token that is worth keeping apart from the fields beside it.
    pub(super) fn has_token_that_matters(&mut self, value: Value) -> bool {
        if !value.holds(Holds::TOKEN) {
            return false;
        }
        if let Some(known) = self.relaying.has_token_that_matters.get(&value) {
            return *known;
        }
        let (graph, models) = (self.graph, self.models);
        let has_any = value.flattened().atoms().any(|atom| match atom {
            Atom::Token(token) => match *token.tag {
                Tag::Code { code, maker, .. } => {
                    models.is_followed_by_value(&maker)
                        || code
                            .functions()
                            .any(|(_, it)| graph.matters_to_all(it) || models.is_users(it))
                        || self.has_token_that_matters(token.inner.all())
                }
                _ => true,
            },
            Atom::Pointer(Pointer { base: Base::Shared(object), .. }) => {
                self.has_token_that_matters(object.initial.all())
            }
            _ => false,
        });
        self.relaying.has_token_that_matters.insert(value, has_any);
        has_any
    }
}

impl Frame<'_, '_> {
    /// The closures, futures and errors that matter and that `function` is given, by their methods.
    fn work_for(&mut self, function: FunctionId, arguments: &[Value]) -> Vec<(Token, FunctionId)> {
        let (graph, models) = (self.graph(), self.engine.models);
        let (mut work, mut seen) = (Vec::new(), FxHashSet::default());
        let given = self.everything(arguments);
        let mut pending = vec![self.seen_by(function, given)];
        while let Some(value) = pending.pop() {
            for atom in value.atoms().filter(|atom| seen.insert(*atom)) {
                let Atom::Token(token) = atom else {
                    pending.push(self.read(atom.into(), UNBOUNDED).all().flattened());
                    continue;
                };
                if let Some(code) = token.code() {
                    let is_work = |it: &FunctionId| {
                        graph.matters_to_all(*it)
                            && models.call_type(&code, *it) != CallType::Specific
                    };
                    let before = work.len();
                    work.extend(code.methods().filter(is_work).map(|method| (token, method)));
                    if work.len() > before || !code.methods().any(|it| graph.relays(it)) {
                        continue;
                    }
                }
                pending.push(token.inner.all().flattened());
            }
        }
        work
    }

    /// Whether `function` is given such work, and should be searched for it.
    pub(super) fn has_work(&mut self, function: FunctionId, arguments: &[Value]) -> bool {
        let (graph, models) = (self.graph(), self.engine.models);
        // An error or a closure ends up in every result beside it, so it is not followed far. A future is
        // polled from as deep as its combinators are nested.
        let visits = self.engine.stack.iter().rev().map(|visit| &self.engine.visits[*visit]);
        let mut optional =
            visits.take_while(|it| it.library.is_some() && !graph.matters_to_all(it.function));
        let is_near = optional.clone().count() < DEEPEST_FOR_CALLBACKS
            && optional.all(|it| it.function != function);
        let work = self.work_for(function, arguments);
        work.iter().any(|(token, method)| {
            is_near
                || token
                    .code()
                    .is_some_and(|code| models.call_type(&code, *method) == CallType::Polled)
        })
    }

    /// Whether a future that matters is handed to `function`, which may be the way to an executor.
    pub(super) fn takes_future(&mut self, function: FunctionId, arguments: &[Value]) -> bool {
        let models = self.engine.models;
        let given = self.everything(arguments);
        self.seen_by(function, given).tokens().any(|token| {
            let Tag::Code { code, maker, .. } = *token.tag else { return false };
            !models.is_followed_by_value(&maker)
                && code.methods().any(|it| models.call_type(&code, it) == CallType::Polled)
                && self.engine.has_token_that_matters(token.into())
        })
    }

    /// The widening for a function that a limit has kept from being opened: it may run any closure
    /// or future that it is given, anywhere.
    pub(super) fn assume_work_is_run(&mut self, function: FunctionId, arguments: &[Value]) {
        let mut work = self.work_for(function, arguments);
        // A framework's boxes are run by its model, and are reported if it never gets to them.
        work.retain(|(token, method)| {
            matches!(*token.tag, Tag::Code { code, maker, .. }
                if !self.engine.models.is_followed_by_value(&maker) && !self.engine.may_be_error(&code, *method))
        });
        let detour = self.engine.limits.left_at_detour;
        for (token, method) in work {
            self.note(Action::Use { token, is_followed: false });
            self.call_in_doubt(token, method, &[Value::NONE]);
        }
        // Those calls are no step of the library's, so they must not lift the limit.
        self.engine.limits.left_at_detour = detour;
    }

    /// Whether `code` is a library's closure, future or error that can never lead to anything that
    /// matters. What is behind a shared pointer in its `data` may yet do so.
    pub(super) fn is_idle(&mut self, code: &Pointee, maker: &str, data: Value) -> bool {
        let (graph, models) = (self.graph(), self.engine.models);
        let is_plain = |it| !graph.matters(it) && !models.is_users(it);
        let passes_on = |it| graph.relays(it) || graph.disposes(it);
        let data = self.flattened(data);
        matches!(code, Pointee::Vtable(_))
            && !models.is_followed_by_value(maker)
            && code.methods().all(|it| models.call_type(code, it) != CallType::Specific)
            && code.functions().all(|(_, it)| is_plain(it))
            && !(code.functions().any(|(_, it)| passes_on(it))
                && (data.pointers().next().is_some() || self.engine.has_token_that_matters(data)))
    }

    /// Whether a token's method is idle, or polls a library's future that holds nothing which
    /// matters. Async code can only recurse through such a box, as a database driver does at length.
    pub(super) fn leads_nowhere(
        &mut self,
        token: Token,
        function: FunctionId,
        arguments: &[Value],
    ) -> bool {
        let (graph, models) = (self.graph(), self.engine.models);
        let Tag::Code { code, maker, is_idle, .. } = *token.tag else { return false };
        is_idle
            || !graph.matters_to_all(function)
                && !models.is_users(function)
                && !models.is_followed_by_value(&maker)
                && models.call_type(&code, function) == CallType::Polled
                && !self.has_work(function, arguments)
    }
}
