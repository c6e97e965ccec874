//! tokio, where every kind of task, blocking or local or in a set, starts the same way.

use anyhow::Result;

use super::{Model, Subject, pools, standard};
use crate::domain::Record;

pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    if function.name.defining_crate != "tokio" {
        return Ok(None);
    }
    // Each way to spawn comes by here. If the name changed, tasks would go unseen.
    if function.name.short.starts_with("tokio::task::") {
        function.expect("spawn", makes_task)?;
    }
    if !makes_task(function) {
        return Ok(None);
    }
    let task = function
        .needs(|it| it.name.short == "<tokio::runtime::task::core::Core>::poll::{closure#0}")?;
    let poll = task.needs(|it| standard::is_future_poll(it.name))?;
    // tokio boxes a large future, and the task is then a pointer.
    Ok(Some(if poll.is_method("core::pin::Pin", "poll") {
        pools::spawning("task", poll.id, |_, arguments| {
            Record::of_words(&arguments[..arguments.len().min(2)])
        })
    } else {
        pools::spawning("task", poll.id, |frame, arguments| frame.by_value(arguments))
    }))
}

fn makes_task(function: Subject<'_>) -> bool {
    function.name.short == "<tokio::runtime::task::raw::RawTask>::new"
}
