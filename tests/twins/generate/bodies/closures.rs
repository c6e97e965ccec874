//! Closure literals, plain and async.

use super::ownership::{Capturing, Kind, Signature, Type, Use};
use super::patterns::Argument;
use super::{Flow, Writer};
use crate::text::keyword;

/// What the place where a closure is written asks of it.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub signature: Signature,
    pub capturing: Capturing,
    /// Whether the parameter's type may be left to the callee.
    pub is_inferred: bool,
}

impl Writer {
    pub(super) fn any_signature(&mut self) -> Signature {
        Signature {
            argument: (!self.one_in(3)).then(|| self.pick(&Argument::ALL)),
            is_async: self.one_in(4),
            call: self.pick(&[Use::Read, Use::Write, Use::Take]),
        }
    }

    pub(super) fn any_capturing(&mut self, limit: Use) -> Capturing {
        let limit = (!self.one_in(6)).then_some(limit);
        Capturing { is_move: self.rng.bool(), limit, must_be_portable: false }
    }

    pub(super) fn wanted(&mut self, signature: Signature, is_inferred: bool) -> Wanted {
        Wanted { signature, capturing: self.any_capturing(signature.call), is_inferred }
    }

    pub(super) fn closure(&mut self, wanted: Wanted) -> (String, Type) {
        let Wanted { signature, capturing, is_inferred } = wanted;
        let flow = Flow { can_await: signature.is_async, ..Flow::default() };
        let kind = |call| Kind::Closure(Signature { call, ..signature });
        self.capturing(capturing, flow, kind, |writer| {
            let parameter = match signature.argument {
                None => String::new(),
                Some(of) if is_inferred && !writer.one_in(3) => writer.pattern(of),
                Some(of) => writer.parameters(&[of]),
            };
            let body = match writer.rng.u32(..6) {
                0 => writer.bare_expression(),
                1 => format!("-> u32 {}", writer.body()),
                _ => writer.body(),
            };
            let asyncness = keyword(signature.is_async, "async ");
            format!("{asyncness}{}|{parameter}| {body}", keyword(capturing.is_move, "move "))
        })
    }

    fn bare_expression(&mut self) -> String {
        self.depth += 1;
        let value = self.expression();
        self.depth -= 1;
        value
    }

    pub(super) fn let_closure(&mut self) -> Option<String> {
        let signature = self.any_signature();
        let wanted = self.wanted(signature, false);
        let (closure, of) = self.closure(wanted);
        self.let_(&closure, of)
    }

    /// Called on the spot, as people do to give `?` somewhere to go.
    pub(super) fn call_literal(&mut self) -> Option<String> {
        let capturing = self.any_capturing(Use::Take);
        let flow = Flow { returns_result: true, ..Flow::default() };
        let kind = |call| Kind::Closure(Signature { argument: None, is_async: false, call });
        let (body, _) = self.capturing(capturing, flow, kind, Self::body);
        Some(format!("either(({}|| {body})())", keyword(capturing.is_move, "move ")))
    }
}
