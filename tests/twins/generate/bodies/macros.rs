//! Code in the arguments and definitions of macros, where an attribute sees less.

use super::ownership::{Boundary, Kind, Signature, Use};
use super::{Flow, Writer};
use crate::text::keyword;

impl Writer {
    pub(super) fn in_std_macro(&mut self) -> Option<String> {
        let (before, after) = self.pick(&[
            ("total(vec![", ", 1])"),
            ("total(vec![", "; 2])"),
            ("total(stream![", ", 1])"),
            ("length(format!(\"{}\", ", "))"),
            ("length(format!(\"{value}\", value = ", "))"),
            ("u32::from(matches!(", ", 0..10))"),
            ("u32::from(matches!(maybe(", "), | None | Some(_)))"),
            ("unit(assert!(", " < u32::MAX))"),
            ("unit(assert_ne!(", ", u32::MAX, \"too large\"))"),
        ]);
        let value = if self.rng.bool() { self.pass_literal()? } else { self.expression() };
        Some(format!("{before}{value}{after}"))
    }

    /// A name inside a format string is a capture that no token shows.
    pub(super) fn format_variable(&mut self) -> Option<String> {
        let (place, _) = self.data(Use::Read)?;
        Some(if place.chars().all(char::is_alphabetic) {
            format!("length(format!(\"{{{place}:?}}\"))")
        } else {
            format!("length(format!(\"{{:?}}\", {place}))")
        })
    }

    /// Compares the panic's payload, and the drops while unwinding.
    pub(super) fn failed_assertion(&mut self) -> Option<String> {
        let capturing = self.any_capturing(Use::Take);
        let kind = |call| Kind::Closure(Signature { argument: None, is_async: false, call });
        let (body, _) = self.capturing(capturing, Flow::default(), kind, |writer| {
            writer.nested(Boundary::Block, |writer| {
                let statements = writer.statements();
                let value = writer.pass_literal().unwrap();
                format!("{statements}assert!({value} == u32::MAX);\n0")
            })
        });
        Some(format!("catch({}|| {{\n{body}\n}})", keyword(capturing.is_move, "move ")))
    }

    /// A macro that expands to a variable, even after that is shadowed.
    pub(super) fn alias(&mut self) -> Option<String> {
        let (id, place) = self.rng.choice(self.ownership.visible())?;
        if matches!(self.ownership.type_of(id).kind, Kind::Closure(_)) {
            return None;
        }
        let name = format!("alias{}", self.number());
        self.ownership.alias(&format!("{name}!()"), id);
        Some(format!("macro_rules! {name} {{ () => {{ {place} }} }}"))
    }

    /// Statements that a macro runs once or twice, written in its definition or given to it.
    pub(super) fn local_macro(&mut self) -> Option<String> {
        let (name, is_repeated) = (format!("local{}", self.number()), self.rng.bool());
        let boundary = if is_repeated { Boundary::Loop } else { Boundary::Block };
        let is_in_definition = self.rng.bool();
        let outer = if is_in_definition { Boundary::Definition } else { Boundary::Block };
        let statements = self.nested(outer, |writer| writer.nested(boundary, Self::statements));
        let block = format!("{{\n{statements}}}");
        let times = if is_repeated { 2 } else { 1 };
        Some(if is_in_definition {
            let calls = format!("\n{name}!();").repeat(times);
            format!("macro_rules! {name} {{ () => {{ {block} }} }}{calls}")
        } else {
            // Its `n` must not hide one that the block uses.
            let uses = "$block; ".repeat(times);
            format!(
                "macro_rules! {name} {{ ($block:block) => {{ let n = Noisy(0); {uses}}} }}\n\
                 {name}!({block});"
            )
        })
    }
}
