//! Code as a value: function pointers and `dyn` values, and the calls through them.
//!
//! A call is resolved by the value that gets there. Its type only sorts out the values of a
//! flattened struct, and picks the fallback when none has arrived.

use super::facts::{Fallback, Signature};
use super::frame::Frame;
use super::trace::{Action, Loss, Switch};
use crate::domain::{
    Allocation, Atom, Base, Kind, Object, Pointer, Record, Scope, Tag, Token, Value,
};
use crate::graph::{FunctionId, Pointee};
use crate::ir::{Symbol, UNBOUNDED};

impl Frame<'_, '_> {
    /// The value of a name in the IR. `receiver` is for code that is called at once.
    pub(super) fn global(&mut self, symbol: Symbol, receiver: Value) -> Value {
        let code = self.code(symbol, Value::NONE, receiver);
        // All that a library ever logs or schedules would seem to end up in its statics. The code
        // that it really keeps there is found by its type.
        if !self.graph().program.is_static(symbol) || self.library().is_some() {
            return code;
        }
        Pointer::to(Base::Shared(Object::new(Allocation::Static(symbol), Record::filled(code))))
            .into()
    }

    /// The `dyn` value that is made of a pointer and a vtable.
    pub(super) fn unsize(&mut self, data: Value, vtable: Symbol) -> Value {
        // A method gets the value in an `Arc`, and not the counts before it.
        let past_header = data.without_answers().map_pointers(|pointer| match pointer.base {
            Base::Shared(object) if pointer.offset == 0 => match *object.allocation {
                Allocation::Heap { header, .. } => pointer.moved(Some(header), UNBOUNDED).into(),
                Allocation::Static(_) => pointer.into(),
            },
            _ => pointer.into(),
        });
        let code = self.code(vtable, past_header, past_header);
        if code.is_empty() { self.flattened(data) } else { code }
    }

    fn code(&mut self, symbol: Symbol, data: Value, receiver: Value) -> Value {
        let (graph, models, taker) = (self.graph(), self.engine.models, self.visit().function);
        let maker = self.name().defining_crate;
        let mut value = Value::NONE;
        for pointee in graph.program.pointees(taker, symbol) {
            if models.is_called_at_once(taker, &pointee) {
                pointee.methods().for_each(|function| _ = self.call(function, &[receiver]));
            } else if models.is_followed_by_value(maker)
                || ((graph.matters(taker) || graph.makes(taker))
                    && pointee.has_precompiled_method())
                || pointee.functions().any(|(_, it)| graph.follows(it) || models.is_users(it))
            {
                let token = self.token_for(pointee, maker, data);
                value = value.join(token);
            }
        }
        value
    }

    fn token_for(&mut self, pointee: Pointee, maker: &str, data: Value) -> Value {
        let (graph, models) = (self.graph(), self.engine.models);
        let is_idle = self.is_idle(&pointee, maker, data);
        let uses_data =
            |it| graph.matters(it) || graph.relays(it) || graph.disposes(it) || models.is_users(it);
        // Code that does not matter only shows that a call leads nowhere else, and passes data on.
        let data = match !is_idle && pointee.functions().any(|(_, it)| uses_data(it)) {
            true => data,
            false => self.flattened(data).only(Atom::is_flow),
        };
        let data = match pointee.methods().all(|it| models.describes_error(it)) && !is_idle {
            true => self.causes_in(data),
            false => data,
        };
        let (code, maker) = match is_idle {
            true => (self.engine.idle_like(pointee), ""),
            false => (pointee.into(), maker),
        };
        let origin = models.remembers_origin(maker).then(|| self.origin());
        let tag = Tag::Code { code, maker: maker.to_owned().into(), origin, is_idle };
        self.make(tag, Record::of_words(&[data]))
    }

    /// All that is kept inside an error: the errors that it may wrap, with nothing inside those.
    /// Errors are made of whatever is at hand, and wrap each other in every order.
    fn causes_in(&self, data: Value) -> Value {
        let models = self.engine.models;
        self.flattened(data).unnested().only(|atom| match atom {
            Atom::Token(token) => {
                token.code().is_some_and(|code| code.methods().any(|it| models.describes_error(it)))
            }
            other => other.is_flow(),
        })
    }

    pub(super) fn call_indirect(
        &mut self,
        target: Value,
        signature: Signature,
        arguments: &[Value],
    ) -> Record {
        let program = self.graph().program;
        let method_of = |token: Token| {
            let (_, function) =
                token.code()?.get().functions().find(|(at, _)| *at == signature.1)?;
            (program.function(function).type_key == signature.0).then_some(function)
        };
        let callees =
            |value: Value| value.tokens().filter_map(|token| Some((token, method_of(token)?)));
        let arrived = self.find(target, |token| method_of(token).is_some());
        let mut results = Vec::new();
        for (token, function) in callees(arrived) {
            self.note(Action::Use { token, is_followed: true });
            results.push(self.call_method(token, function, arguments));
        }
        if !self.graph().follows_calls(signature.0) {
            return match results.into_iter().reduce(Record::join) {
                None if signature.1 != Some(0) => self.call_opaque(None, arguments),
                result => result.unwrap_or_default(),
            };
        }
        let is_precompiled = |token: Token| {
            token.code().zip(signature.1).is_some_and(|(code, slot)| code.is_precompiled_at(slot))
        };
        if arrived.is_empty() && !target.tokens().any(is_precompiled) {
            for kind in [Fallback::Callee(signature), Fallback::Doubtful(signature)] {
                for (token, function) in callees(self.fallback(kind).unwrap_or_default()) {
                    if (self.graph().matters(function) || self.graph().relays(function))
                        && self.engine.models.may_mean(self.visit(), token, function)
                    {
                        self.note(Action::Use { token, is_followed: false });
                        match kind {
                            // What it returns would be taken as having got here.
                            Fallback::Doubtful(_) => {
                                _ = self.call_in_doubt(token, function, arguments)
                            }
                            _ => results.push(self.call_method(token, function, arguments)),
                        }
                    }
                }
            }
        }
        let uncalled = self.fallback(Fallback::Uncalled(signature)).unwrap_or_default();
        for (token, function) in callees(uncalled.only(|atom| !arrived.contains(atom))) {
            self.note(Action::Use { token, is_followed: false });
            results.push(self.call_in_doubt(token, function, arguments));
        }
        results.into_iter().reduce(Record::join).unwrap_or_default()
    }

    /// For code that may as well be called elsewhere, so that what the context lacks is only a doubt.
    pub(super) fn call_in_doubt(
        &mut self,
        token: Token,
        function: FunctionId,
        arguments: &[Value],
    ) -> Record {
        self.apart(|frame| {
            let context = frame.context();
            let unsure = Scope { kind: Kind::Unknown, ..Scope::clone(&context.scope) };
            frame.switch(context.under(unsure), Switch::Lost(Loss::Unfollowed));
            frame.call_method(token, function, arguments)
        })
    }

    /// Calls one of the functions of a `Tag::Code`.
    pub fn call_method(
        &mut self,
        token: Token,
        function: FunctionId,
        arguments: &[Value],
    ) -> Record {
        let mut arguments = arguments.to_vec();
        if let (Some(Pointee::Vtable(_)), Some(receiver)) =
            (token.code().as_deref(), arguments.first_mut())
        {
            *receiver = self.writable(token.inner.word(0));
        }
        if self.leads_nowhere(token, function, &arguments) {
            return self.skip(function, &arguments);
        }
        let earlier = self.acting_for;
        if let Tag::Code { origin: origin @ Some(_), .. } = *token.tag {
            self.acting_for = origin;
        }
        let result = self.call(function, &arguments);
        self.acting_for = earlier;
        result
    }
}
