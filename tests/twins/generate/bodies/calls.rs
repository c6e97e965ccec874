//! Calls of closures, and the callees that closures are given to.

use super::Writer;
use super::ownership::{Boundary, Kind, Signature, Type, Use};
use super::patterns::Argument;
use crate::text::keyword;

/// Source with `WORK` where the closure goes.
pub struct Callee {
    pub source: String,
    /// Whether it needs `Send + 'static`.
    is_thread: bool,
}

impl Writer {
    pub(super) fn call_variable(&mut self) -> Option<String> {
        let (place, of) = self.variable(|of| match of.kind {
            Kind::Closure(signature) => Some(signature.call),
            _ => None,
        })?;
        let Kind::Closure(signature) = of.kind else { unreachable!() };
        let argument = signature.argument.map_or_else(String::new, |of| self.argument(of));
        let call = format!("{place}({argument})");
        Some(if signature.is_async { self.run(&call) } else { call })
    }

    /// Gives a closure variable to a callee: by value, as a clone or by reference.
    pub(super) fn pass_variable(&mut self) -> Option<String> {
        let (before, after, how) = self.pick(&[
            ("", "", Use::Take),
            ("", "", Use::Take),
            ("", "", Use::Take),
            ("", ".clone()", Use::Read),
            ("&", "", Use::Read),
            ("&mut ", "", Use::Write),
        ]);
        let is_borrowed = !before.is_empty();
        let (place, of) = self.variable(|of| match of.kind {
            Kind::Closure(signature) if is_borrowed => (signature.call <= how).then_some(how),
            Kind::Closure(_) => (how == Use::Take || of.is_clone).then_some(how),
            _ => None,
        })?;
        let Kind::Closure(signature) = of.kind else { unreachable!() };
        let least = if is_borrowed { how } else { signature.call };
        let call = least.max(self.pick(&[Use::Read, Use::Write, Use::Take]));
        let callee = self.callee(Signature { call, ..signature }, of.is_portable && !is_borrowed);
        Some(callee.source.replace("WORK", &format!("{before}{place}{after}")))
    }

    pub(super) fn pass_literal(&mut self) -> Option<String> {
        let signature = self.any_signature();
        let callee = self.callee(signature, true);
        let mut wanted = self.wanted(signature, true);
        wanted.capturing.is_move |= callee.is_thread;
        wanted.capturing.must_be_portable = callee.is_thread;
        Some(callee.source.replace("WORK", &self.closure(wanted).0))
    }

    pub(super) fn pass_two_literals(&mut self) -> Option<String> {
        let signature = Signature { argument: None, is_async: false, call: Use::Take };
        Some(self.nested(Boundary::Block, |writer| {
            let closures = [(); 2].map(|()| {
                let wanted = writer.wanted(signature, false);
                let (closure, of) = writer.closure(wanted);
                writer.ownership.hold(of);
                closure
            });
            format!("both({})", closures.join(", "))
        }))
    }

    /// A closure that counts its calls. If it were made `move`, it would compile and count a copy.
    pub(super) fn tally(&mut self) -> Option<String> {
        let [count, item, ..] = self.shuffled_names()[..] else { unreachable!() };
        let signature =
            Signature { argument: Some(Argument::Number), is_async: false, call: Use::Write };
        let closure = format!("|{item}| {{ {count} += 1; pass({item}) }}");
        let call = self.callee(signature, false).source.replace("WORK", &closure);
        self.ownership.declare(count, Type::of(Kind::Number));
        Some(format!("let mut {count} = 0_u32;\nnote({call});\nnote({count});"))
    }

    /// Picks a callee that asks for exactly this signature.
    pub(super) fn callee(&mut self, signature: Signature, may_be_thread: bool) -> Callee {
        let Signature { argument, is_async, call } = signature;
        let bound = match call {
            Use::Read => "call",
            Use::Write => "call_mut",
            Use::Take => "call_once",
        };
        let value = argument.map(|of| self.argument(of));
        let function =
            format!("{bound}{}{}", keyword(is_async, "_async"), keyword(value.is_some(), "_with"));
        let arguments =
            value.as_ref().map_or_else(|| "WORK".to_owned(), |it| format!("{it}, WORK"));
        let helper = match (self.rng.u32(..4), &value) {
            (0, _) => self.disguised(&format!("callers::{function}"), &arguments),
            (1, Some(value)) if !is_async => self.disguised_method(call, value),
            _ => format!("{function}({arguments})"),
        };
        if is_async {
            return Callee { source: self.run(&helper), is_thread: false };
        }
        if may_be_thread && argument.is_none() && self.rng.bool() {
            return Callee { source: self.thread("WORK"), is_thread: true };
        }
        let mut sources = vec![helper; 2];
        match (argument, value) {
            (_, Some(value)) if call == Use::Take => {
                sources.push(format!("maybe({value}).map(WORK).unwrap_or(0)"));
                sources.push(format!("maybe({value}).map_or(0, WORK)"));
            }
            (Some(of), Some(value)) => {
                let items = format!("[{value}, {}].into_iter()", self.argument(of));
                sources.push(format!("{items}.map(WORK).sum::<u32>()"));
                sources.push(format!("{items}.map(WORK).next().unwrap()"));
                sources.push(format!("total({items}.map(WORK))"));
            }
            _ if call == Use::Take => {
                sources.push("maybe(0).unwrap_or_else(WORK)".to_owned());
                sources.push(self.disguised("callers::call_boxed", "Box::new(WORK)"));
            }
            _ => sources.push("std::iter::repeat_with(WORK).take(2).sum::<u32>()".to_owned()),
        }
        Callee { source: self.pick(&sources), is_thread: false }
    }
}
