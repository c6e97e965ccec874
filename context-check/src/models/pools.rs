//! rayon, and async-task, on which smol and async-std are built.

use anyhow::Result;

use super::{Model, Subject};
use crate::domain::{Record, Value};
use crate::engine::Frame;
use crate::graph::FunctionId;

pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    let ends_with = |ends: &[&str]| ends.iter().any(|end| function.name.short.ends_with(end));
    let (what, runner) = match function.name.defining_crate {
        "rayon_core" if ends_with(&["Job>::as_job_ref", "Job>::into_job_ref"]) => {
            ("job", " as rayon_core::job::Job>::execute")
        }
        "async_task" if ends_with(&["RawTask>::allocate", "Builder>::spawn_unchecked"]) => {
            ("task", "RawTask>::run")
        }
        _ => return Ok(None),
    };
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
    model.calling([runner]).alone()
}
