//! Blocks, the choice of each statement and expression, and the forms that nest nothing.

use super::ownership::{Boundary, Capturing, Kind, Type, Use};
use super::patterns::Argument;
use super::{Flow, Writer};

const DEEPEST: usize = 3;

impl Writer {
    /// The block of a function, closure or async block.
    pub(super) fn body(&mut self) -> String {
        self.depth += 1;
        let (statements, value) = (self.statements(), self.expression());
        self.depth -= 1;
        if self.flow.returns_result {
            format!("{{\n{statements}Ok::<u32, u32>({value})\n}}")
        } else if statements.is_empty() && self.rng.bool() {
            format!("{{ {value} }}")
        } else {
            format!("{{\n{statements}{value}\n}}")
        }
    }

    /// Writes the inside of a closure or async block, and returns it with the type of the whole.
    pub(super) fn capturing(
        &mut self,
        capturing: Capturing,
        flow: Flow,
        kind: impl FnOnce(Use) -> Kind,
        inside: impl FnOnce(&mut Self) -> String,
    ) -> (String, Type) {
        self.ownership.open(Boundary::Capture(capturing));
        let outer = std::mem::replace(&mut self.flow, flow);
        let source = inside(self);
        self.flow = outer;
        (source, self.ownership.close_capture(kind))
    }

    pub(super) fn nested(
        &mut self,
        boundary: Boundary,
        inside: impl FnOnce(&mut Self) -> String,
    ) -> String {
        self.ownership.open(boundary);
        self.depth += 1;
        let source = inside(self);
        self.depth -= 1;
        self.ownership.close();
        source
    }

    pub(super) fn statements(&mut self) -> String {
        let count = self.rng.usize(match self.depth {
            1 => 6..10,
            2 => 0..4,
            _ => 0..3,
        });
        (0..count).map(|_| self.statement() + "\n").collect()
    }

    fn statement(&mut self) -> String {
        let nests = usize::from(self.depth < DEEPEST);
        self.one_of(&[
            (3, Self::let_value),
            (3, Self::let_again),
            (3, Self::change),
            (1, Self::discard),
            (9, |writer| Some(format!("note({});", writer.expression()))),
            (1, Self::question_mark),
            (2, Self::pause),
            (1, Self::alias),
            (2, Self::tally),
            (2, Self::give_before_exit),
            (9 * nests, Self::let_closure),
            (2 * nests, Self::let_future),
            (2 * nests, Self::branch),
            (2 * nests, Self::early_exit),
            (2 * nests, Self::repeat),
            (nests, Self::local_macro),
        ])
    }

    pub(super) fn expression(&mut self) -> String {
        let nests = usize::from(self.depth < DEEPEST);
        self.one_of(&[
            (1, |writer| Some(format!("pass({})", writer.number()))),
            (6, Self::read),
            (2, Self::consume),
            (8, Self::call_variable),
            (8, Self::pass_variable),
            (5, Self::run_variable),
            (1, Self::format_variable),
            (1, Self::pass_data),
            (4 * nests, Self::pass_literal),
            (nests, Self::pass_two_literals),
            (nests, Self::call_literal),
            (2 * nests, Self::run_literal),
            (nests, Self::map_to_futures),
            (2 * nests, Self::pass_async_closure_as_plain),
            (2 * nests, Self::in_std_macro),
            (nests, Self::failed_assertion),
        ])
    }

    /// Declares a variable for a value that has just been written.
    pub(super) fn let_(&mut self, value: &str, of: Type) -> Option<String> {
        let name = self.name();
        self.ownership.declare(name, of);
        Some(format!("let mut {name} = {value};"))
    }

    fn let_value(&mut self) -> Option<String> {
        let of = self.pick(&Argument::ALL);
        let value = self.argument(of);
        Some(format!("let {} = {value};", self.pattern(of)))
    }

    /// Moves, copies or clones a variable into another.
    fn let_again(&mut self) -> Option<String> {
        let (clones, wants_closure) = (self.rng.bool(), self.rng.bool());
        let (place, of) = self.variable(|of| match of.kind {
            Kind::Number | Kind::Noisy | Kind::Future if wants_closure => None,
            _ if clones => of.is_clone.then_some(Use::Read),
            _ => Some(Use::Take),
        })?;
        self.let_(&if clones { format!("{place}.clone()") } else { place }, of)
    }

    fn change(&mut self) -> Option<String> {
        let (place, of) = self.data(Use::Write)?;
        Some(match of.kind {
            Kind::Number => format!("{place} += 1;"),
            _ if self.rng.bool() => format!("{place}.bump();"),
            _ => format!("{place} = Noisy({});", self.number()),
        })
    }

    /// `let _ = x` names a variable, but neither moves nor captures it.
    fn discard(&mut self) -> Option<String> {
        let (how, before, after) = self.pick(&[
            (Use::Take, "drop(", ")"),
            (Use::Take, "", ""),
            (Use::Read, "let _ = ", ""),
            (Use::Read, "let _ = &", ""),
        ]);
        let (place, _) = self.variable(|_| Some(how))?;
        Some(format!("{before}{place}{after};"))
    }

    fn read(&mut self) -> Option<String> {
        let (place, of) = self.data(Use::Read)?;
        Some(match of.kind {
            Kind::Number => format!("pass({place})"),
            _ => format!("{place}.id()"),
        })
    }

    fn consume(&mut self) -> Option<String> {
        let (place, _) = self.variable(|of| (of.kind == Kind::Noisy).then_some(Use::Take))?;
        Some(format!("{place}.finish()"))
    }

    pub(super) fn data(&mut self, how: Use) -> Option<(String, Type)> {
        self.variable(|of| matches!(of.kind, Kind::Number | Kind::Noisy).then_some(how))
    }
}
