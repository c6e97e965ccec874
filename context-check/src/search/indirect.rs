//! Code as a value: function pointers and `dyn` values, and the calls through them.

use super::calls::Outcome;
use super::context::{Effect, Kind, Place};
use super::interned::Interned;
use super::pass::{Pass, Signature, Sort};
use super::trail::{Cursor, Loss, Switch};
use super::value::{Token, Value};
use crate::graph::{FunctionId, Pointee};
use crate::ir::Symbol;
use crate::libraries::{self, standard};

impl Pass<'_> {
    /// The value of a name in the IR. For a vtable, `inner` is what stands behind it.
    pub fn code(
        &mut self,
        cursor: &mut Cursor,
        symbol: Symbol,
        inner: Value,
        parameters: &[Value],
    ) -> Value {
        let (graph, taker) = (self.graph, self.function_at(cursor));
        let maker = self.name_at(cursor).defining_crate;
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
            } else if libraries::boxes_services(maker)
                || pointee.functions().any(|(_, function)| graph.follows(function))
            {
                // Code that doesn't matter only shows that a call leads nowhere else.
                let inner =
                    if pointee.functions().any(|(_, it)| graph.matters(it) || graph.disposes(it)) {
                        inner
                    } else {
                        Value::NONE
                    };
                value = value.and(self.make(
                    cursor,
                    Token::Code { code: pointee.into(), inner, maker: maker.to_owned().into() },
                ));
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
        if callees.is_empty() && !standard::calls_only_constants(self.name_at(cursor)) {
            let any = self.any(Sort::Callee(signature));
            callees = self.callees(any, signature);
            // Many libraries keep a `dyn Fn()` or the like, and each means those that it has boxed.
            if let Some(library) = self.trail.visits[cursor.site.visit].library {
                let is_its_own =
                    |token: &Token| matches!(token, Token::Code { maker, .. } if *maker == library);
                callees.retain(|(token, function)| {
                    is_its_own(token)
                        || !standard::has_common_type(
                            self.graph.program.name(*function),
                            signature.1,
                        )
                });
            }
        }
        let mut result = Value::NONE;
        for (token, function) in callees {
            result = result.and(self.call_through(cursor, token, function, arguments));
        }
        let strays = self.any(Sort::Stray(signature)).without(target);
        for (token, function) in self.callees(strays, signature) {
            let place = Place {
                kind: cursor.context.place.kind.max(Kind::Unknown),
                ..Place::clone(&cursor.context.place)
            };
            let mut unsure = cursor.switched(
                cursor.context.opening(place, Effect::Extends),
                Switch::Lost(Loss::Unfollowed),
            );
            result = result.and(self.call_through(&mut unsure, token, function, arguments));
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
