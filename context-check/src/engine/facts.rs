//! What is known of the whole program: the contents of shared objects, and the fallbacks.
//!
//! A value can still get out of sight, through a raw pointer or precompiled code. Where a token is
//! needed and none has arrived, the search falls back on every token of that type that the program
//! makes. What is never seen to be used is run at the end, under a context that is not known.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;
use super::frame::Frame;
use super::trace::{Action, VisitId, reachable};
use crate::domain::{Context, Interned, Kind, Object, Record, Tag, Token, Type, Value};
use crate::graph::{CallType, FunctionId, Pointee};
use crate::ir::TypeKey;

/// An indirect call's type, with its offset in the vtable.
pub type Signature = (TypeKey, Option<u32>);

/// The tokens that may stand in for one that has not arrived.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Fallback {
    Callee(Signature),
    /// An error that has got to another call. It may have come here too, out of sight.
    Doubtful(Signature),
    /// Code that no call was found for. It is tried at every call of its type.
    Uncalled(Signature),
    Wrapper(Type),
    Snapshot,
}

/// Something that grows, with the visits that have read it since it last did.
#[derive(Debug, Default)]
struct Watched<T> {
    value: T,
    readers: Vec<VisitId>,
}

impl<T: Copy> Watched<T> {
    fn read(&mut self, reader: VisitId) -> T {
        if self.readers.last() != Some(&reader) {
            self.readers.push(reader);
        }
        self.value
    }
}

#[derive(Default)]
pub(super) struct Facts {
    shared: FxHashMap<Object, Watched<Record>>,
    fallbacks: FxHashMap<Fallback, Watched<Value>>,
    has_fallbacks: bool,
    uncalled: FxHashSet<Interned<Pointee>>,
}

/// What the live visits have made, with the first maker of each, and what they have used.
#[derive(Default)]
struct Usage {
    made: Vec<(Token, VisitId, Option<u32>)>,
    used: FxHashSet<Interned<Tag>>,
    followed: FxHashSet<Token>,
    /// The code that was called at all, and that of which a token got to a call.
    called: FxHashSet<Interned<Pointee>>,
    arrived: FxHashSet<Interned<Pointee>>,
}

impl Frame<'_, '_> {
    pub(super) fn read_shared(&mut self, object: Object) -> Record {
        object.initial.with(self.engine.facts.shared.entry(object).or_default().read(self.id))
    }

    pub(super) fn add_shared(&mut self, object: Object, record: Record) {
        let record = self.engine.held_by(object, super::flows::as_shared(object, record));
        let written = self.engine.facts.shared.entry(object).or_default();
        if !record.is_within(object.initial.with(written.value)) {
            written.value = written.value.with(record);
            let readers = std::mem::take(&mut written.readers);
            self.engine.invalidate(readers);
        }
    }

    /// `None` while values are still being followed. The caller then skips what needs the token.
    pub fn fallback(&mut self, kind: Fallback) -> Option<Value> {
        let facts = &mut self.engine.facts;
        let tokens = facts.fallbacks.entry(kind).or_default().read(self.id);
        facts.has_fallbacks.then_some(tokens)
    }
}

impl Engine<'_> {
    fn usage(&self, roots: &[VisitId]) -> Usage {
        let (mut usage, mut seen) = (Usage::default(), FxHashSet::default());
        for visit in reachable(&self.visits, roots) {
            for event in &self.visits[visit].events {
                match event.action {
                    Action::Make(token) if seen.insert(token) => {
                        usage.made.push((token, visit, event.location))
                    }
                    Action::Use { token, is_followed } => {
                        usage.used.insert(token.identity());
                        usage.called.extend(token.code());
                        usage.arrived.extend(token.code().filter(|_| is_followed));
                        usage.followed.extend(is_followed.then_some(token));
                    }
                    _ => {}
                }
            }
        }
        usage
    }

    /// Returns whether any visit must be run again.
    pub(super) fn update_fallbacks(&mut self, roots: &[VisitId]) -> bool {
        let usage = self.usage(roots);
        if self.offer(&usage) {
            return true;
        }
        let uncalled = usage.made.iter().filter_map(|(token, ..)| token.code());
        let matters =
            |code: &Interned<Pointee>| code.methods().any(|it| self.graph.matters_to_all(it));
        self.facts
            .uncalled
            .extend(uncalled.filter(|code| !usage.called.contains(code) && matters(code)));
        self.offer(&usage)
    }

    fn offer(&mut self, usage: &Usage) -> bool {
        let mut lists: FxHashMap<Fallback, Vec<Value>> = FxHashMap::default();
        for (token, ..) in &usage.made {
            for kind in self.offered_as(*token, usage) {
                // The errors that this one wraps are offered on their own. Keeping them inside it
                // too would make a new token for each combination.
                let inner =
                    if let Fallback::Doubtful(_) = kind { Record::EMPTY } else { token.inner };
                lists.entry(kind).or_default().push(Token { inner, ..*token }.into());
            }
        }
        let is_first = !std::mem::replace(&mut self.facts.has_fallbacks, true);
        let mut stale = Vec::new();
        for (kind, list) in lists {
            let known = self.facts.fallbacks.entry(kind).or_default();
            let both = known.value.join(Value::from_iter(list));
            if std::mem::replace(&mut known.value, both) != both {
                stale.append(&mut known.readers);
            }
        }
        // A visit that found no wrapper or snapshot has been waiting for the fallbacks. It must run
        // again even if there are none, to go on under an unknown context.
        for (kind, known) in self.facts.fallbacks.iter_mut().filter(|_| is_first) {
            if matches!(kind, Fallback::Wrapper(_) | Fallback::Snapshot) {
                stale.append(&mut known.readers);
            }
        }
        let has_any = !stale.is_empty();
        self.invalidate(stale);
        has_any
    }

    fn offered_as(&self, token: Token, usage: &Usage) -> Vec<Fallback> {
        let signature = |(slot, function): (_, FunctionId)| {
            (self.graph.program.function(function).type_key, slot)
        };
        match *token.tag {
            // A token with an unknown context was made because there was no fallback. If it were
            // offered as one, that doubt would spread to every other use.
            _ if token.scope().is_some_and(|scope| scope.kind != Kind::Known) => Vec::new(),
            Tag::Wrapper { ty, .. } => vec![Fallback::Wrapper(ty)],
            Tag::Snapshot { .. } => vec![Fallback::Snapshot],
            Tag::Code { code, maker, is_idle: false, .. }
                if !self.models.is_followed_by_value(&maker) =>
            {
                // All destructors have one type.
                let methods = code.functions().filter(|(slot, _)| *slot != Some(0));
                if self.facts.uncalled.contains(&code) {
                    return methods.map(signature).map(Fallback::Uncalled).collect();
                }
                let is_followed = usage.followed.contains(&token);
                let each = methods.filter_map(|method @ (_, function)| {
                    let is_error = self.may_be_error(&code, function);
                    match self.models.call_type(&code, function) {
                        // A future is polled in one place, so one that got there is not meant elsewhere.
                        CallType::Polled if is_followed => None,
                        _ if is_error && usage.arrived.contains(&code) => {
                            Some(Fallback::Doubtful(signature(method)))
                        }
                        _ => Some(Fallback::Callee(signature(method))),
                    }
                });
                each.collect()
            }
            _ => Vec::new(),
        }
    }

    /// Runs what was made and never used. The outermost go first, since they may use the others.
    pub(super) fn run_unused(&mut self, roots: &mut Vec<VisitId>) {
        let mut tried = FxHashSet::default();
        loop {
            let usage = self.usage(roots);
            let mut unused = usage.made.clone();
            unused.retain(|(token, ..)| {
                let is_used = token.code().map_or(usage.used.contains(&token.identity()), |it| {
                    usage.called.contains(&it)
                });
                !is_used && !tried.contains(&token.tag) && self.may_read(*token)
            });
            let Some(depth) = unused.iter().map(|(token, ..)| token.inner.measure().depth).max()
            else {
                return;
            };
            for (token, maker, location) in unused {
                if token.inner.measure().depth == depth && tried.insert(token.tag) {
                    roots.push(self.run_alone(token, maker, location));
                }
            }
        }
    }

    fn may_read(&mut self, token: Token) -> bool {
        match *token.tag {
            Tag::Code { code, .. } => {
                // A library's box may hold the user's future, and do nothing but poll it.
                code.functions().any(|(_, it)| self.graph.matters_to_all(it))
                    || code.methods().any(|it| {
                        self.graph.relays(it)
                            && self.models.call_type(&code, it) == CallType::Polled
                    }) && self.has_token_that_matters(token.inner.all())
            }
            Tag::Route(route) => {
                route.is_middleware || route.maker.is_some_and(|it| self.graph.matters(it))
            }
            _ => false,
        }
    }

    fn run_alone(&mut self, token: Token, maker: VisitId, location: Option<u32>) -> VisitId {
        let (id, models) = (self.add_visit_like(maker), self.models);
        // Nothing is known of the scope that this runs under, but the defaults that were set before
        // it was made still hold.
        self.visits[id].context =
            Context { defaults: self.visits[id].context.defaults, ..Context::default() };
        while std::mem::take(&mut self.visits[id].is_stale) || self.visits[id].events.is_empty() {
            self.visits[id].events.clear();
            let mut frame = Frame::new(self, id, 0);
            frame.location = location;
            frame.note(Action::Use { token, is_followed: false });
            frame.lose_track();
            match token.code() {
                Some(code) => code
                    .functions()
                    .for_each(|(_, it)| _ = frame.call_method(token, it, &[Value::NONE])),
                None => models.run_unused(&mut frame, token),
            }
            if self.limits.is_spent() {
                break;
            }
        }
        id
    }
}
