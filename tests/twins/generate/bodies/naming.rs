//! Callees under names that are not theirs. A name must never change what a body does.

use super::Writer;
use super::ownership::Use;
use crate::text::{LIBRARY_NAMES, spell};

impl Writer {
    /// Calls one of the test's own functions as if it were a library's.
    pub(super) fn disguised(&mut self, function: &str, arguments: &str) -> String {
        let name = if self.one_in(3) { "spawn" } else { self.pick(LIBRARY_NAMES) };
        let import = format!("use context_twins::{function} as {name};");
        if self.rng.bool() {
            return format!("{{\n{import}\n{name}({arguments})\n}}");
        }
        // tokio's own `spawn` is not asked what it expects.
        let modules = ["rayon", "task", "thread", "tokio"];
        let module = self.pick(&modules[..modules.len() - usize::from(name.starts_with("spawn"))]);
        format!("{{\nmod {module} {{ pub {import} }}\n{module}::{name}({arguments})\n}}")
    }

    /// A method that asks for this kind of closure, with `WORK` where that goes.
    pub(super) fn disguised_method(&mut self, call: Use, argument: &str) -> String {
        let owner = match call {
            Use::Read => "Call",
            Use::Write => "CallMut",
            Use::Take => "CallOnce",
        };
        format!("{owner}({argument}).{}(WORK)", self.pick(LIBRARY_NAMES))
    }

    /// A real thread, which may look like anything else.
    pub(super) fn thread(&mut self, work: &str) -> String {
        let callee = spell(&mut self.rng, "std::thread::spawn", LIBRARY_NAMES);
        let call = format!("{}({work}).join().unwrap()", callee.path);
        if callee.import.is_empty() { call } else { format!("{{\n{}{call}\n}}", callee.import) }
    }

    /// Arguments that are not work, or whose type only the callee knows.
    pub(super) fn pass_data(&mut self) -> Option<String> {
        let (function, argument) = self.pick(&[
            ("values::pass", "\"NUMBER\".parse().unwrap()"),
            ("values::pass", "NUMBER_u16.into()"),
            ("values::pass", "Default::default()"),
            ("values::finish", "Noisy(NUMBER)"),
            ("polling::settle", "ready(NUMBER)"),
        ]);
        let argument = argument.replace("NUMBER", &self.number().to_string());
        Some(self.disguised(function, &argument))
    }
}
