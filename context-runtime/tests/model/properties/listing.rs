//! Prints a program. `v2=7` is the value 7 of type 2, and `work` is where the errand's work runs.
//!
//! The value 0 is a bystander's, and is in no program.

use std::fmt::{Display, Formatter, Result};

use super::program::{Entry, Leg, Origin, Passage, Program, Route, Step, Value, Work};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.requests.iter().try_for_each(|request| writeln!(f, "request {request}"))
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Read(number) => write!(f, "read {number}; "),
            Self::Pause => write!(f, "pause; "),
            Self::Errand(origin, work, route) => write!(f, "let work = {origin}{work}; {route}"),
        }
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Here => Ok(()),
            Self::Pinned => write!(f, "pinned "),
            Self::Child(value) => write!(f, "from child({value}) "),
            Self::Stranger(value) => write!(f, "from stranger({value}) "),
        }
    }
}

impl Display for Work {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Steps(steps) => write!(f, "{{ {}}}", joined(steps)),
            Self::Wrapped(inner, leg) => write!(f, "({leg} around {inner})"),
        }
    }
}

impl Display for Route {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Run => write!(f, "work; "),
            Self::Helper => write!(f, "helper(work); "),
            Self::Via(leg) => write!(f, "{leg} "),
        }
    }
}

impl Display for Leg {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self.passage {
            Passage::Spawn(way) => write!(f, "spawn(way {way})"),
            Passage::HandedTo(entry) => write!(f, "handed to {entry}"),
            Passage::CapturedBy(entry) => write!(f, "captured by {entry}"),
            Passage::Scope(value) => write!(f, "scope({value})"),
            Passage::InCurrentContext => write!(f, "in_current_context"),
            Passage::Detached => write!(f, "detached"),
        }?;
        write!(f, " {{ {}{}{}}}", joined(&self.before), self.next, joined(&self.after))
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let name = if self.isolates { "isolate" } else { "entry" };
        write!(f, "{name}({}, {})", self.value, if self.takes_box { "box" } else { "impl" })
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "v{}={}", self.slot, self.id)
    }
}

fn joined(steps: &[Step]) -> String {
    steps.iter().map(Step::to_string).collect()
}
