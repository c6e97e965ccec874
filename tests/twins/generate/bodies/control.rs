//! Branches, loops and early exits.

use super::Writer;
use super::ownership::{Boundary, Signature, Use};
use super::patterns::Argument;

impl Writer {
    pub(super) fn branch(&mut self) -> Option<String> {
        let before = self.ownership.liveness();
        let of = self.pick(&Argument::ALL);
        let (value, has_pattern) = (self.argument(of), self.one_in(3));
        let mut pattern = String::new();
        let first = self.nested(Boundary::Block, |writer| {
            if has_pattern {
                pattern = writer.pattern(of);
            }
            writer.branch_statements()
        });
        let after_first = self.ownership.liveness();
        self.ownership.restore(&before);
        let second = self.nested(Boundary::Block, Self::statements);
        self.ownership.merge(&after_first);
        Some(match (has_pattern, self.rng.bool()) {
            (false, _) => format!("if flip() {{\n{first}}} else {{\n{second}}}"),
            (true, true) => {
                format!("if let Some({pattern}) = maybe({value}) {{\n{first}}} else {{\n{second}}}")
            }
            (true, false) => format!(
                "match maybe({value}) {{\nSome({pattern}) => {{\n{first}}}\nNone => {{\n{second}}}\n}}"
            ),
        })
    }

    /// These often give a closure away, since that is when a branch matters most.
    fn branch_statements(&mut self) -> String {
        let given = self.rng.bool().then(|| self.pass_variable()).flatten();
        given.map_or_else(String::new, |call| format!("note({call});\n")) + &self.statements()
    }

    fn exit(&mut self) -> String {
        let number = self.number();
        let mut exits = if self.flow.returns_result {
            vec![format!("return Ok({number})"), format!("bail!({number})")]
        } else {
            vec![format!("return {number}"), format!("leave!({number})")]
        };
        if self.flow.in_loop {
            exits.extend(["break".to_owned(), "continue".to_owned()]);
        }
        self.pick(&exits)
    }

    /// What the branch moves is still there after it.
    pub(super) fn early_exit(&mut self) -> Option<String> {
        let (exit, before) = (self.exit(), self.ownership.liveness());
        let statements = self.nested(Boundary::Block, Self::branch_statements);
        self.ownership.restore(&before);
        let head = self.pick(&["if flip()", "if flip()", "let false = flip() else"]);
        let again = self.rng.bool().then(|| self.pass_variable()).flatten();
        let again = again.map_or_else(String::new, |call| format!("\nnote({call});"));
        Some(format!("{head} {{\n{statements}{exit};\n}};{again}"))
    }

    /// Gives a closure away twice, which compiles only because the first time does not lead to the
    /// second. It owns a value, so a clone that stands in for a copy shows in the log.
    pub(super) fn give_before_exit(&mut self) -> Option<String> {
        let [value, closure, ..] = self.shuffled_names()[..] else { unreachable!() };
        let (owned, exit) = (self.argument(Argument::Noisy), self.exit());
        let signature = Signature { argument: None, is_async: false, call: Use::Take };
        let [first, second] =
            [(); 2].map(|()| self.callee(signature, true).source.replace("WORK", closure));
        // The block keeps both names from shadowing those that `ownership` knows.
        Some(format!(
            "{{\nlet {value} = {owned};\nlet {closure} = move || {value}.id();\n\
             if flip() {{\nnote({first});\n{exit};\n}}\nnote({second});\n}}"
        ))
    }

    pub(super) fn question_mark(&mut self) -> Option<String> {
        self.flow.returns_result.then(|| format!("note(attempt({})?);", self.expression()))
    }

    pub(super) fn repeat(&mut self) -> Option<String> {
        let was_in_loop = std::mem::replace(&mut self.flow.in_loop, true);
        let source = self.nested(Boundary::Loop, |writer| {
            let head = match writer.rng.u32(..3) {
                0 => "while flip()".to_owned(),
                1 => format!("for {} in 0..2_u32", writer.pattern(Argument::Number)),
                _ => {
                    let of = writer.pick(&Argument::ALL);
                    let items = [writer.argument(of), writer.argument(of)].join(", ");
                    format!("for {} in [{items}]", writer.pattern(of))
                }
            };
            format!("{head} {{\n{}}}", writer.branch_statements())
        });
        self.flow.in_loop = was_in_loop;
        Some(source)
    }
}
