//! rayon, and async-task, on which smol and async-std are built.

use anyhow::Result;

use super::{Model, Subject};
use crate::domain::{Record, Value};
use crate::engine::Frame;
use crate::graph::FunctionId;

pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    let (what, starters, runner) = match function.name.defining_crate {
        "rayon_core" => ("job", ["Job>::as_job_ref", "Job>::into_job_ref"], "::Job>::execute"),
        "async_task" => {
            ("task", ["RawTask>::allocate", "Builder>::spawn_unchecked"], "RawTask>::run")
        }
        _ => return Ok(None),
    };
    let starts = |it: Subject<'_>| starters.iter().any(|end| it.name.short.ends_with(end));
    for public in ["spawn", "join_context", "Scope::spawn", "Builder::spawn"] {
        function.expect(public, starts)?;
    }
    if !starts(function) {
        return Ok(None);
    }
    let runner = function.needs(|it| it.name.short.ends_with(runner))?;
    Ok(Some(spawning(what, runner.id, |frame, arguments| {
        Record::filled(frame.everything(arguments))
    })))
}

/// Calls `runner` with no context, and a pointer to the `work` that is in the arguments.
///
/// The executor's own code is left out, or each `block_on` would seem to run every task.
pub(super) fn spawning(
    what: &'static str,
    runner: FunctionId,
    work: fn(&mut Frame<'_, '_>, &[Value]) -> Record,
) -> Model {
    let model = Model::new(move |frame, arguments| {
        let work = work(frame, arguments);
        let work = frame.boxed(work);
        let output = frame.apart(|frame| {
            frame.start(what);
            frame.call(runner, &[work, Value::NONE])
        });
        Record::filled(frame.flattened(output.all()))
    });
    model.calling([runner]).spawning().alone()
}
