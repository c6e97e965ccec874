//! New values, and the patterns that bind them.

use super::Writer;
use super::ownership::{Kind, Type};

/// The type of a parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum Argument {
    Number,
    Noisy,
    Job,
    Pair,
}

impl Argument {
    pub const ALL: [Argument; 4] = [Self::Number, Self::Noisy, Self::Job, Self::Pair];

    pub fn name(self) -> &'static str {
        match self {
            Self::Number => "u32",
            Self::Noisy => "Noisy",
            Self::Job => "Job",
            Self::Pair => "(Noisy, Noisy)",
        }
    }
}

impl Writer {
    pub(super) fn argument(&mut self, of: Argument) -> String {
        let number = self.number();
        match of {
            Argument::Number => format!("{number}_u32"),
            Argument::Noisy => format!("Noisy({number})"),
            Argument::Job => format!("job({number}, {})", self.number()),
            Argument::Pair => format!("(Noisy({number}), Noisy({}))", self.number()),
        }
    }

    pub(super) fn parameters(&mut self, types: &[Argument]) -> String {
        let mut unused = self.shuffled_names();
        let typed = |of: &Argument| format!("{}: {}", self.bind(*of, &mut unused), of.name());
        types.iter().map(typed).collect::<Vec<_>>().join(", ")
    }

    /// Writes a pattern and declares its variables.
    pub(super) fn pattern(&mut self, of: Argument) -> String {
        let mut unused = self.shuffled_names();
        self.bind(of, &mut unused)
    }

    /// One pattern or parameter list can't bind a name twice.
    pub(super) fn shuffled_names(&mut self) -> Vec<&'static str> {
        let mut names = self.names.to_vec();
        self.rng.shuffle(&mut names);
        names
    }

    fn bind(&mut self, of: Argument, unused: &mut Vec<&'static str>) -> String {
        if self.one_in(6) {
            return "_".to_owned();
        }
        let mut part = |writer: &mut Self, of| writer.bind(of, unused);
        match of {
            Argument::Number | Argument::Noisy => {
                let name = unused.pop().unwrap();
                let kind = if of == Argument::Number { Kind::Number } else { Kind::Noisy };
                self.ownership.declare(name, Type::of(kind));
                format!("mut {name}")
            }
            Argument::Pair if self.one_in(3) => format!("(.., {})", part(self, Argument::Noisy)),
            Argument::Pair => {
                format!("({}, {})", part(self, Argument::Noisy), part(self, Argument::Noisy))
            }
            Argument::Job => match self.rng.u32(..4) {
                0 => {
                    self.ownership.declare("id", Type::of(Kind::Number));
                    "Job { mut id, .. }".to_owned()
                }
                1 => format!("Job {{ id: {}, .. }}", part(self, Argument::Number)),
                2 => format!("Job {{ spare: {}, .. }}", part(self, Argument::Noisy)),
                _ => {
                    let name = unused.pop().unwrap();
                    let fields =
                        [(".id", Kind::Number), (".permit", Kind::Noisy), (".spare", Kind::Noisy)];
                    self.ownership.declare_fields(name, fields.map(|(it, of)| (it, Type::of(of))));
                    format!("mut {name}")
                }
            },
        }
    }
}
