//! What the walk over a body keeps track of.

use std::collections::{HashMap, HashSet};
use std::mem;

use proc_macro2::{Ident, Span};
use syn::{Pat, TypeFnPtr};

use super::position::{Position, Site};
use super::regions::{self, Chance, RegionId, Regions};
use super::variables::{Kind, Use, Variable, Variables};
use crate::carry::decisions::{Body, BodyId, Decisions, FUNCTION, Node, Step};
use crate::carry::surroundings::Surroundings;
use crate::syntax::{mentions, pattern_names, starts_uppercase};

pub(super) struct Decider<'a> {
    pub(super) surroundings: &'a Surroundings<'a>,
    pub(super) decisions: Decisions,
    /// One for each of the decisions' bodies.
    pub(super) facts: Vec<Facts>,
    pub(super) variables: Variables,
    pub(super) regions: Regions,
    pub(super) pointers: Vec<TypeFnPtr>,
    /// The macros that the function defines.
    pub(super) local_macros: HashSet<String>,
    /// For each `use .. as` in it, the old name by the new one.
    pub(super) renames: HashMap<String, String>,
    /// How many chains may run in place.
    pub(super) chains: usize,
    pub(super) now: Now,
}

/// Where the walk is.
#[derive(Clone, Copy, Default)]
pub(super) struct Now {
    pub(super) body: BodyId,
    pub(super) region: RegionId,
    /// Nothing here may be carried, as under `#[unbound]`.
    pub(super) is_frozen: bool,
    /// A macro prints this code, so it had better keep its text.
    pub(super) is_printed: bool,
    pub(super) in_macro: bool,
    /// Such a macro may open a scope around its argument, after the body's capture was taken.
    pub(super) in_unknown_macro: bool,
    pub(super) in_stream: bool,
}

#[derive(Default)]
pub(super) struct Facts {
    /// The outer names that it uses, and whether it may take each by value. A closure that uses
    /// none can be made `move`, which would change any other, so every doubt counts as a use.
    pub(super) captured: HashMap<String, bool>,
    pub(super) context_params: Vec<Ident>,
    pub(super) awaits: usize,
    /// For a closure in a variable: whether it is used after it was moved.
    pub(super) copied: Chance,
    /// And whether it may outlive the function.
    pub(super) escapes: bool,
    pub(super) has_operator: bool,
    /// It is a closure that runs no function of the user's, and so needs no context.
    pub(super) is_inert: bool,
    pub(super) is_async: bool,
    pub(super) can_become_plain: bool,
    pub(super) in_unknown_macro: bool,
}

/// How a name is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mention {
    /// In lower case it is taken for a variable, even if none is in sight: a macro may declare one.
    Value,
    /// A callee, or a word in a format string. It is taken for no variable unless one is likely.
    Word,
}

impl<'a> Decider<'a> {
    pub(super) fn new(surroundings: &'a Surroundings<'a>) -> Self {
        Self {
            surroundings,
            decisions: Decisions { bodies: vec![Body::default()], ..Decisions::default() },
            facts: vec![Facts::default()],
            variables: Variables::default(),
            regions: Regions::new(),
            pointers: Vec::new(),
            local_macros: HashSet::new(),
            renames: HashMap::new(),
            chains: 0,
            now: Now::default(),
        }
    }

    pub(super) fn push(&mut self, node: Node, step: Step) {
        self.decisions.steps.entry(node).or_default().push(step);
    }

    pub(super) fn push_unless_frozen(&mut self, node: Node, step: Step) {
        if !self.now.is_frozen {
            self.push(node, step);
        }
    }

    /// Walks with `now`, in a scope of its own.
    pub(super) fn under(&mut self, now: Now, walk: impl FnOnce(&mut Self)) {
        let (outer, count) = (mem::replace(&mut self.now, now), self.variables.count_in_scope());
        walk(self);
        self.variables.end_scope(count);
        self.now = outer;
    }

    pub(super) fn within(&mut self, kind: regions::Kind, walk: impl FnOnce(&mut Self)) {
        let region = self.regions.add(self.now.region, kind);
        self.under(Now { region, ..self.now }, walk);
    }

    /// Walks a closure, async block or stream.
    pub(super) fn deferred(
        &mut self,
        node: Node,
        (is_move, may_repeat): (bool, bool),
        walk: impl FnOnce(&mut Self),
    ) -> BodyId {
        let (body, parent) = (self.facts.len(), self.now.body);
        self.decisions.bodies.push(Body { parent, is_move, may_outlive: true, ..Body::default() });
        self.facts.push(Facts { in_unknown_macro: self.now.in_unknown_macro, ..Facts::default() });
        let region =
            self.regions.add(self.now.region, regions::Kind::Deferred { body, may_repeat });
        self.under(Now { body, region, ..self.now }, walk);
        self.push(node, Step::Body(body));
        body
    }

    pub(super) fn declare(&mut self, name: Ident, kind: Kind, may_be_absent: bool) {
        // A lone `None` parses as a binding too.
        if name != "None" {
            let Now { body, region, .. } = self.now;
            let uses = Vec::new();
            self.variables.declare(Variable { name, kind, body, region, may_be_absent, uses });
        }
    }

    pub(super) fn bind(&mut self, pattern: &Pat) {
        let may_be_absent = mentions(pattern, &["cfg", "cfg_attr"]);
        for name in pattern_names(pattern) {
            self.declare(name, Kind::Plain, may_be_absent);
        }
    }

    /// Records a use of whichever variables `name` may be, and what captures them.
    pub(super) fn mention(
        &mut self,
        (name, span): (&str, Span),
        mention: Mention,
        node: Option<Node>,
        at: Position,
    ) {
        let (found, doubtful) = self.variables.resolve(name, span);
        let is_sure =
            found.is_some() && !doubtful.iter().any(|it| self.variables.all[*it].may_be_absent);
        let is_shadowed =
            doubtful.iter().any(|it| self.variables.all[*it].kind == Kind::PatternWord);
        let (node, by_value) = (node.filter(|_| is_sure), at.usage.may_consume());
        let Now { body, region, in_macro, .. } = self.now;
        for index in doubtful.iter().copied().chain(found) {
            let variable = &mut self.variables.all[index];
            // An unknown macro may declare a namesake, which a returned block must not read again.
            variable.may_be_absent |=
                variable.kind == Kind::ContextParam && at.site == Site::Shape && body == FUNCTION;
            if !is_shadowed && (!is_sure || found == Some(index)) {
                variable.uses.push(Use { node, at, body, region });
            }
            let (home, kind, ident) = (variable.body, variable.kind, variable.name.clone());
            let is_reference = matches!(kind, Kind::Reference | Kind::ContextParam);
            self.capture(name, home, by_value && !is_reference, |facts| {
                if kind == Kind::ContextParam && is_sure && !facts.context_params.contains(&ident) {
                    facts.context_params.push(ident.clone());
                }
            });
        }
        let is_value = mention == Mention::Value && !starts_uppercase(name);
        let is_outer = |index: &usize| self.variables.all[*index].body == FUNCTION;
        if found.is_none() && (is_value || self.variables.macro_words.contains(name)) {
            let by_value = by_value && !doubtful.iter().any(is_outer);
            self.capture(name, FUNCTION, by_value, |_| {});
        }
        if found.is_none() && in_macro && (is_value || at.site == Site::Shape) {
            self.variables.macro_words.insert(name.to_owned());
        }
    }

    /// Notes in each body from here out to `home` that it uses `name`.
    pub(super) fn capture(
        &mut self,
        name: &str,
        home: BodyId,
        by_value: bool,
        note: impl Fn(&mut Facts),
    ) {
        let mut body = self.now.body;
        while body != home {
            *self.facts[body].captured.entry(name.to_owned()).or_default() |= by_value;
            note(&mut self.facts[body]);
            body = self.decisions.bodies[body].parent;
        }
    }
}
