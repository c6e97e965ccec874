//! Prints what the search knows at a function, for those who work on the command.

use std::fmt::Write;

use super::trace::{Action, Trace, VisitId};
use crate::graph::Program;

/// Set to a part of a function's name.
const VARIABLE: &str = "CONTEXT_CHECK_DUMP";

pub(super) fn if_asked(program: &Program<'_>, trace: &Trace) {
    if let Ok(name) = std::env::var(VARIABLE) {
        eprint!("{}", dump(program, trace, &name));
    }
}

pub(super) fn dump(program: &Program<'_>, trace: &Trace, name: &str) -> String {
    let mut text =
        format!("{} visits, of which {} are live\n", trace.visits.len(), trace.live.len());
    for id in &trace.live {
        if program.name(trace.visits[*id].function).short.contains(name) {
            describe(&mut text, program, trace, *id).expect("a string takes any text");
        }
    }
    text
}

fn describe(
    text: &mut String,
    program: &Program<'_>,
    trace: &Trace,
    id: VisitId,
) -> std::fmt::Result {
    let visit = &trace.visits[id];
    let name = |id: VisitId| program.name(trace.visits[id].function).short;
    writeln!(text, "\nvisit {id} of {}", program.full_name(visit.function))?;
    for caller in trace.callers(id) {
        writeln!(text, "  from visit {} of {}", caller.visit, name(caller.visit))?;
    }
    if visit.uses_context {
        let scope = visit.context.scope;
        writeln!(text, "  context: {:?} {:?}", scope.kind, scope.types)?;
    }
    writeln!(text, "  arguments: {:?}", visit.input.arguments)?;
    for (index, piece) in visit.input.pieces.iter().enumerate() {
        writeln!(text, "  v{index}: {piece:?}")?;
    }
    for event in &visit.events {
        match event.action {
            Action::Call(callee) => write!(text, "  calls visit {callee} of {}", name(callee))?,
            other => write!(text, "  {other:?}")?,
        }
        event.provenance.switch.iter().try_for_each(|switch| write!(text, ", after {switch:?}"))?;
        writeln!(text)?;
    }
    writeln!(text, "  returns: {:?}", visit.output.result)
}
