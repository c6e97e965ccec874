//! The closures, futures and functions that are given to a runner.

use super::Writer;
use super::runners::Runner;
use crate::text::{keyword, pick};

struct Work {
    /// The declaration of what it captures.
    setup: &'static str,
    source: String,
}

impl Work {
    fn alone(source: String) -> Work {
        Work { setup: "", source }
    }
}

impl Writer {
    pub(super) fn job(&mut self, can_await: bool) -> String {
        let runner = self.job_runner(can_await);
        let can_be_named = runner.inherits && runner.parameters.is_empty();
        let mut work = self.within(runner.installs, |writer| match writer.rng.u32(..5) {
            0 | 1 if can_be_named => Work::alone(writer.own_function("")),
            2 if can_be_named => {
                let read = writer.read();
                writer.items += &format!("fn plain{read}() {{ stray({read}) }}\n");
                Work::alone(format!("plain{read}"))
            }
            _ => writer.literal(&runner, false),
        });
        if !runner.inherits {
            work.source = format!("context_runtime::in_current_context!({})", work.source);
        }
        self.give(&runner, work)
    }

    pub(super) fn task(&mut self, can_await: bool) -> String {
        let runner = self.task_runner(can_await);
        let Work { setup, source } =
            self.within(runner.installs, |writer| match writer.rng.u32(..5) {
                0 => Work::alone(writer.own_function("async ") + "()"),
                1 | 2 => {
                    let name = pick(&mut writer.rng, &["parse", "decode", "collect"]);
                    Work::alone(format!("plain::{name}({})", writer.read()))
                }
                _ => writer.literal(&runner, true),
            });
        let source = source + keyword(!runner.inherits, ".in_current_context()");
        let source = match self.rng.u32(..4) {
            0 => format!("{source}.boxed()"),
            1 => format!("Box::pin({source})"),
            _ => source,
        };
        self.give(&runner, Work { setup, source })
    }

    /// A closure or an async block. What it captures is one of the things that an attribute sees.
    fn literal(&mut self, runner: &Runner, is_async: bool) -> Work {
        let uses = ["", "", "label.len();\n", keyword(!runner.needs_fn, "drop(label);\n")];
        let used = pick(&mut self.rng, &uses);
        let capture = keyword(runner.needs_static || !runner.inherits || self.rng.bool(), "move ");
        let head = if is_async {
            format!("async {capture}")
        } else {
            format!("{capture}|{}| ", runner.parameters)
        };
        Work {
            setup: keyword(!used.is_empty(), "let label = String::new();\n"),
            source: format!("{head}{{\n{used}{}}}", self.statements(is_async)),
        }
    }

    /// Declares an annotated function that makes one read, and returns its name.
    fn own_function(&mut self, asyncness: &str) -> String {
        let (read, demand) = (self.read(), self.demand());
        self.items += &format!("{demand}\n{asyncness}fn load{read}() {{ own({read}) }}\n");
        format!("load{read}")
    }

    /// In a block of its own, which keeps its imports from the statements after it.
    fn give(&mut self, runner: &Runner, Work { setup, source }: Work) -> String {
        if self.rng.u32(..3) == 0 {
            let call = runner.source.replace("WORK", "work");
            format!("{{\n{setup}let work = {source};\n{call}\n}}\n")
        } else {
            format!("{{\n{setup}{}\n}}\n", runner.source.replace("WORK", &source))
        }
    }
}
