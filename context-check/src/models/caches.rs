//! moka, whose own code is a maze of shared objects and boxed futures that leads to no read.
//!
//! Its common methods only run the closure or future that they are given.
//! A listener or a weigher is never seen to be called, so it is searched under a context
//! that is not known.

use anyhow::Result;

use super::{Model, Subject, argument, storage};
use crate::domain::{Record, Value};

/// The methods that are given no work to run.
const PLAIN: &[&str] = &[
    "build",
    "clone",
    "contains_key",
    "entry",
    "entry_by_ref",
    "get",
    "insert",
    "invalidate",
    "invalidate_all",
    "new",
    "or_insert",
    "remove",
    "run_pending_tasks",
];

pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    let name = function.name;
    let ty = name.self_type().filter(|ty| ty.starts_with("moka::")).unwrap_or_default();
    if !["Cache", "CacheBuilder", "EntrySelector"].iter().any(|it| ty.ends_with(it)) {
        return Ok(None);
    }
    let is_poll = name.short.ends_with("::{closure#0}");
    let method =
        name.short.trim_end_matches("::{closure#0}").rsplit("::").next().unwrap_or_default();
    let runs_work = method.contains("get_with")
        || (method.starts_with("or_") && method.ends_with("insert_with"));
    // The code of any other method is followed, since it may run a closure of the user's.
    let is_known = (runs_work && !method.ends_with("_if")) || PLAIN.contains(&method);
    if !is_known || (name.short.ends_with('}') && !is_poll) {
        return Ok(None);
    }
    if !runs_work || is_poll != ty.starts_with("moka::future") {
        return Ok(Some(Model::new(|frame, arguments| frame.call_opaque(None, arguments)).alone()));
    }
    let Some(work) = storage::callback_of(function) else { return Ok(None) };
    let model = Model::new(move |frame, arguments| {
        let given = frame.everything(if is_poll { &arguments[..1] } else { &arguments[1..] });
        let state = frame.boxed(Record::filled(given));
        let computed = frame.call(work, &[state, given, Value::NONE]).all();
        Record::filled(frame.flattened(computed.join(argument(arguments, 0))))
    });
    Ok(Some(model.calling([work]).alone()))
}
