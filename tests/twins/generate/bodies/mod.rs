//! Writes one random function twice, with and without an attribute.
//!
//! Every expression is a `u32`, so that any of them fits anywhere. A method that returns `None`
//! found no variable to use, and its caller tries another form.

mod calls;
mod closures;
mod control;
mod futures;
mod macros;
mod naming;
mod ownership;
mod patterns;
mod statements;

use fastrand::Rng;

use crate::text::{keyword, pick};
use ownership::{Id, Ownership, Type, Use};
use patterns::Argument;

/// Few, so that they are often shadowed.
const NAMES: &[&str] = &["a", "b", "c", "f", "g", "n", "x", "y"];
/// In a function that a macro writes, `$n` is spelled `n` too, but is another variable.
const NAMES_IN_MACRO: &[&str] = &["a", "$a", "f", "$f", "n", "$n"];

/// What the innermost function, closure or async block allows.
#[derive(Clone, Copy, Default)]
struct Flow {
    can_await: bool,
    returns_result: bool,
    in_loop: bool,
}

struct Writer {
    rng: Rng,
    names: &'static [&'static str],
    ownership: Ownership,
    flow: Flow,
    /// How many blocks are open. Deeper ones are shorter, which ends the recursion.
    depth: usize,
    last_number: u32,
}

type Form = fn(&mut Writer) -> Option<String>;

impl Writer {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    fn name(&mut self) -> &'static str {
        pick(&mut self.rng, self.names)
    }

    /// A new one each time, so that a line of the log can be found in the source.
    fn number(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    /// Tries forms at random, by weight, until one is possible.
    fn one_of(&mut self, forms: &[(usize, Form)]) -> String {
        let forms: Vec<Form> = forms.iter().flat_map(|&(weight, it)| vec![it; weight]).collect();
        loop {
            if let Some(source) = self.pick(&forms)(self) {
                return source;
            }
        }
    }

    /// Uses some variable, in the way that `wanted` gives for its type.
    fn variable(&mut self, wanted: impl Fn(&Type) -> Option<Use>) -> Option<(String, Type)> {
        let mut visible: Vec<(Id, String)> = self.ownership.visible();
        self.rng.shuffle(&mut visible);
        visible.into_iter().find_map(|(id, place)| {
            let of = self.ownership.type_of(id).clone();
            self.ownership.try_use(id, wanted(&of)?).then_some((place, of))
        })
    }
}

pub fn program(seed: u64, annotate: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let (is_async, is_entry, in_macro) = (rng.bool(), rng.bool(), rng.u32(..3) == 0);
    let mut writer = Writer {
        rng,
        names: if in_macro { NAMES_IN_MACRO } else { NAMES },
        ownership: Ownership::default(),
        flow: Flow { can_await: is_async, returns_result: true, in_loop: false },
        depth: 0,
        last_number: 0,
    };
    let types = [Argument::Noisy, Argument::Job, Argument::Number];
    let parameters = writer.parameters(&types);
    let arguments = types.map(|of| writer.argument(of)).join(", ");
    let body = writer.body();

    let asyncness = keyword(is_async, "async ");
    let function = format!("{asyncness}fn body({parameters}) -> Result<u32, u32> {body}");
    let call = if is_async {
        format!("poll_at_most(polls, body({arguments}))")
    } else {
        format!("Some(body({arguments}))")
    };
    let twin = |module: &str, on_body: &str, on_caller: &str| {
        let mut function = format!("{on_body}\n{function}");
        if in_macro {
            function = format!(
                "macro_rules! define {{ ($a:ident, $f:ident, $n:ident) => {{\n{function}\n}} }}\n\
                 define!(a, f, n);"
            );
        }
        format!(
            "mod {module} {{\nuse super::*;\n{function}\n{on_caller}\n\
             pub fn start(polls: usize) -> Outcome {{ {call} }}\n}}\n"
        )
    };
    let entry = "#[entry_context(init = Tenant(1))]";
    let annotated = match (annotate, is_entry) {
        (false, _) => twin("annotated", "", ""),
        (true, true) => twin("annotated", entry, ""),
        (true, false) => twin("annotated", "#[with_context(Tenant)]", entry),
    };
    let plain = twin("plain", "", "");
    format!(
        "{annotated}{plain}\
         pub const PROGRAM: Program = Program {{ plain: plain::start, annotated: annotated::start }};"
    )
}
