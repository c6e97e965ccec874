//! Calls: which function is meant, and one visit to it for each context and list of arguments.

use std::rc::Rc;

use super::context::Context;
use super::interned::Interned;
use super::pass::{Pass, Signature, Sort};
use super::trail::{Cursor, Loss, Site, Switch, Visit};
use super::value::{Token, Value};
use super::walk::{Walk, guarded};
use crate::graph::{FunctionId, Meaning, Pointee};
use crate::ir::{Body, Symbol};
use crate::libraries::{self, Role};

/// A recursion that wraps its argument would never settle. After this many, it is given nothing.
const MOST_GROWTHS: u32 = 3;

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
    pub fn call_named(
        &mut self,
        cursor: &mut Cursor,
        symbol: Symbol,
        arguments: &[Value],
    ) -> Outcome {
        match self.graph.program.find(symbol) {
            Some(function) => self.call(cursor, function, arguments),
            None => Outcome::unseen(arguments),
        }
    }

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
        let spawned =
            |what| cursor.switched(cursor.context.spawned(), Switch::Lost(Loss::Spawn(what)));
        let result = match role {
            Role::PassesOn => all,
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
            Role::StacksLayers => super::servers::stacked(first, others),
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
        if !self.graph.matters(function) {
            return Outcome::unseen(arguments);
        }
        let (outcome, defaults) =
            self.visit_from(Some(cursor.site), cursor.context, function, arguments);
        if defaults != cursor.context.defaults {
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
    ) -> super::pass::Ending {
        let depth = arguments.iter().map(|value| value.depth()).max().unwrap_or(0);
        let outer = self.open.get(&function).copied();
        let growths = outer.map_or(0, |(before, growths)| growths + u32::from(depth > before));
        let kept = |value: &Value| {
            if growths > MOST_GROWTHS { Value::NONE } else { value.without_answers() }
        };
        let key = (function, context, arguments.iter().map(kept).collect::<Vec<_>>());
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
        self.trail.visits.push(Visit { function, context, callers: Vec::from_iter(caller) });
        self.visited.insert(key.clone(), (visit, None));
        self.open.insert(function, (depth, growths));

        let mut cursor = Cursor { site: Site { visit, location: None, switch: None }, context };
        let body = self.body_of(function);
        let ending = (Walk::run(self, &mut cursor, &body, &key.2), cursor.context.defaults);

        match outer {
            Some(outer) => self.open.insert(function, outer),
            None => self.open.remove(&function),
        };
        if self.recursed.contains(&visit) {
            let (before, _) = assumed(self);
            self.is_stale |= before.result != ending.0.result;
            self.known.recursions.insert(key.clone(), ending.clone());
        }
        self.visited.insert(key, (visit, Some(ending.clone())));
        ending
    }

    fn body_of(&mut self, function: FunctionId) -> Rc<Body> {
        let program = self.graph.program;
        let parse = || {
            Body::parse(&program.module(function).read(program.function(function).body.clone()))
                .into()
        };
        self.known.bodies.entry(function).or_insert_with(parse).clone()
    }

    /// The value of a name in the IR. For a vtable, `inner` is what stands behind it.
    pub fn code(
        &mut self,
        cursor: &mut Cursor,
        symbol: Symbol,
        inner: Value,
        parameters: &[Value],
    ) -> Value {
        let (graph, taker) = (self.graph, self.function_at(cursor));
        let is_service = libraries::boxes_services(self.name_at(cursor).defining_crate);
        let mut value = Value::NONE;
        for pointee in graph.program.pointees(taker, symbol) {
            if graph.is_called_at_once(taker, &pointee) {
                let receiver = if matches!(pointee, Pointee::Function(_)) {
                    Value::all(parameters)
                } else {
                    inner
                };
                for function in pointee.methods() {
                    self.call(cursor, function, &[receiver]);
                }
            } else if is_service || pointee.functions().any(|(_, function)| graph.follows(function))
            {
                value = value.and(
                    self.make(cursor, Token::Code { code: pointee.into(), inner, is_service }),
                );
            }
        }
        if value.is_empty() { inner } else { value }
    }

    pub fn call_indirect(
        &mut self,
        cursor: &mut Cursor,
        target: Value,
        signature: Signature,
        arguments: &[Value],
    ) -> Outcome {
        if !self.graph.follows_calls(signature.0) {
            return Outcome::unseen(arguments);
        }
        let mut callees = self.callees(target, signature);
        self.followed.extend(callees.iter().map(|(token, _)| *token));
        if callees.is_empty() {
            let any = self.any(Sort::Callee(signature));
            callees = self.callees(any, signature);
        }
        let mut result = Value::NONE;
        for (token, function) in callees {
            result = result.and(self.call_through(cursor, token, function, arguments));
        }
        result.into()
    }

    fn callees(&self, target: Value, (key, slot): Signature) -> Vec<(Interned<Token>, FunctionId)> {
        let each = target.tokens().filter_map(|token| {
            let Token::Code { code, .. } = *token else { return None };
            let (_, function) = code.functions().find(|(at, _)| *at == slot)?;
            (self.graph.program.function(function).type_key == key).then_some((token, function))
        });
        each.collect()
    }

    /// Calls one of the functions of a `Token::Code`.
    pub fn call_through(
        &mut self,
        cursor: &mut Cursor,
        token: Interned<Token>,
        function: FunctionId,
        arguments: &[Value],
    ) -> Value {
        let Token::Code { code, inner, .. } = *token else { return Value::NONE };
        self.called.insert(code);
        let mut arguments = arguments.to_vec();
        if let (Pointee::Vtable(_), Some(receiver)) = (&*code, arguments.first_mut()) {
            *receiver = inner;
        }
        self.call(cursor, function, &arguments).result
    }
}
