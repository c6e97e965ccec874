//! Direct calls, and one visit to a function for each context and list of arguments.

use std::rc::Rc;

use super::context::Context;
use super::interned::Interned;
use super::pass::{Ending, Pass};
use super::servers::stacked;
use super::trail::{Crate, Cursor, Loss, Site, Switch, Visit};
use super::value::{Token, Value};
use super::walk::{Walk, guarded};
use crate::graph::{FunctionId, Meaning};
use crate::ir::Body;
use crate::libraries::{Role, standard};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub result: Value,
    /// What was written through each argument.
    pub stored: Vec<Value>,
}

impl From<Value> for Outcome {
    fn from(result: Value) -> Self {
        Self { result, stored: Vec::new() }
    }
}

impl Outcome {
    /// For a function that is not looked into. It may return its arguments, or keep them in `self`.
    pub fn unseen(arguments: &[Value]) -> Self {
        let others = Value::all(arguments.get(1..).unwrap_or_default());
        Self {
            result: Value::all(arguments).without_answers(),
            stored: vec![others.without_answers()],
        }
    }
}

impl Pass<'_> {
    pub fn call(
        &mut self,
        cursor: &mut Cursor,
        function: FunctionId,
        arguments: &[Value],
    ) -> Outcome {
        match self.graph.meanings.get(&function) {
            Some(Meaning::Marked(marked)) => self.call_marked(cursor, function, marked, arguments),
            Some(Meaning::Known(role, targets)) => {
                self.call_known(cursor, function, *role, targets, arguments)
            }
            None => self.visit(cursor, function, arguments),
        }
    }

    fn call_known(
        &mut self,
        cursor: &mut Cursor,
        function: FunctionId,
        role: Role,
        targets: &[FunctionId],
        arguments: &[Value],
    ) -> Outcome {
        let all = Value::all(arguments);
        let (first, others) = arguments
            .split_first()
            .map_or((Value::NONE, Value::NONE), |(first, others)| (*first, Value::all(others)));
        let spawned = |what| {
            cursor.switched(
                cursor.context.spawned(),
                Switch::Lost(Loss::Spawn(what, cursor.context.place)),
            )
        };
        let result = match role {
            Role::PassesOn => all,
            Role::Wakes => Value::NONE,
            Role::KeepsSelf => first,
            Role::StartsThread => self.visit(&mut spawned("thread"), function, arguments).result,
            Role::Spawns { what, .. } => self.visit(&mut spawned(what), targets[0], &[all]).result,
            Role::Serves(_) => self.serve(cursor, targets, all),
            Role::MayAddRoute { is_fallback, has_self } => match (targets, has_self) {
                ([], _) => all,
                ([boxer, ..], true) => first.and(self.route(cursor, *boxer, others, is_fallback)),
                ([boxer, ..], false) => self.route(cursor, *boxer, all, is_fallback),
            },
            Role::LayersRoutes { covers_fallback } => {
                self.layer_routes(cursor, targets[0], first, others, covers_fallback)
            }
            Role::Dispatches => self.dispatch(cursor, first),
            Role::StacksLayers => {
                // A layer may read or spawn as it is applied.
                self.visit(cursor, function, arguments);
                stacked(first, others)
            }
            Role::KeepsAnswer { negates: false } => all,
            Role::KeepsAnswer { negates: true } => all.negated(),
            Role::CallsOnSome => {
                return self.visit(&mut guarded(*cursor, first, false), function, arguments);
            }
        };
        result.into()
    }

    /// Runs the function's body, unless it has been run like this before.
    pub fn visit(
        &mut self,
        cursor: &mut Cursor,
        function: FunctionId,
        arguments: &[Value],
    ) -> Outcome {
        let graph = self.graph;
        let reads_when_dropped = |token: Interned<Token>| match *token {
            Token::Code { code, .. } => code.destructor().is_some_and(|it| graph.follows(it)),
            _ => false,
        };
        let disposes = graph.disposes(function)
            && arguments.iter().any(|value| value.tokens().any(reads_when_dropped));
        if !graph.matters(function) && !disposes {
            return Outcome::unseen(arguments);
        }
        let (outcome, defaults) =
            self.visit_from(Some(cursor.site), cursor.context, function, arguments);
        if defaults != cursor.context.defaults {
            let defaults = defaults.and(&cursor.context.defaults).into();
            cursor.context = Context { defaults, ..Context::clone(&cursor.context) }.into();
        }
        outcome
    }

    pub fn visit_from(
        &mut self,
        caller: Option<Site>,
        context: Interned<Context>,
        function: FunctionId,
        arguments: &[Value],
    ) -> Ending {
        let context = self.limits.context(function, context);
        let (body, library) = (self.body_of(function), self.library_of(function, caller));
        let is_async = body.state_fields.is_some();
        // A poll's `Context` holds nothing, but seems to once it has been in a closure with `self`.
        let counted = if is_async || standard::is_poll(self.graph.program.name(function)) {
            1
        } else {
            arguments.len()
        };
        let arguments =
            arguments.iter().take(counted).map(|value| value.without_answers()).collect();
        let key = (function, context, self.limits.arguments(function, context, arguments), library);
        let assumed = |pass: &Self| {
            pass.known
                .recursions
                .get(&key)
                .cloned()
                .unwrap_or((Outcome::default(), context.defaults))
        };

        if let Some((visit, ending)) = self.visited.get(&key) {
            self.trail.visits[*visit].callers.extend(caller);
            self.recursed.extend(ending.is_none().then_some(*visit));
            return ending.clone().unwrap_or_else(|| assumed(self));
        }
        let visit = self.trail.visits.len();
        self.limits.count_visit();
        self.trail.visits.push(Visit {
            function,
            context,
            library,
            arguments: key.2.clone(),
            handed_back: Value::NONE,
            is_async,
            callers: Vec::from_iter(caller),
        });
        self.visited.insert(key.clone(), (visit, None));

        let mut cursor =
            Cursor { site: Site { visit, location: None, order: 0, switch: None }, context };
        let ending = (Walk::run(self, &mut cursor, &body, &key.2), cursor.context.defaults);

        self.trail.visits[visit].handed_back = ending.0.result.and(Value::all(&ending.0.stored));
        if self.recursed.contains(&visit) {
            // Only new parts count, since new arrangements may never end.
            let before = self.limits.parts_of(assumed(self).0.result);
            let given =
                key.2.iter().fold(before, |all, value| all.and(self.limits.parts_of(*value)));
            self.is_stale |= !self.limits.parts_of(ending.0.result).without(given).is_empty();
            self.known.recursions.insert(key.clone(), ending.clone());
        }
        self.visited.insert(key, (visit, Some(ending.clone())));
        ending
    }

    fn library_of(&self, function: FunctionId, caller: Option<Site>) -> Option<Crate> {
        let name = self.graph.program.name(function);
        if self.judge.is_users(name) {
            None
        } else if self.graph.program.function(function).is_generic_over_code {
            self.trail.visits[caller?.visit].library
        } else {
            Some(name.defining_crate.to_owned().into())
        }
    }

    fn body_of(&mut self, function: FunctionId) -> Rc<Body> {
        let program = self.graph.program;
        let parse = || {
            Body::parse(&program.module(function).read(program.function(function).body.clone()))
                .into()
        };
        self.known.bodies.entry(function).or_insert_with(parse).clone()
    }
}
