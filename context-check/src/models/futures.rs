//! The sets of futures in `futures-util`, which link their items through raw pointers.

use anyhow::Result;

use super::{Model, Subject, argument, standard};
use crate::domain::{Record, Value};

const UNORDERED: &str = "futures_util::stream::futures_unordered::FuturesUnordered";
const JOIN_ALL: &str = "futures_util::future::join_all::JoinAll";
const MAYBE_DONE: &str = "futures_util::future::maybe_done::MaybeDone";

/// Polls each item, and returns their outputs.
pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    if function.name.defining_crate != "futures_util" {
        return Ok(None);
    }
    function.expect("FuturesUnordered::poll_next", |it| it.is_method(UNORDERED, "poll_next"))?;
    function.expect("JoinAll::poll", |it| it.is_method(JOIN_ALL, "poll"))?;
    let polls_item = if function.is_method(UNORDERED, "poll_next") {
        function
    } else if function.is_method(JOIN_ALL, "poll") {
        function.needs(|it| it.is_method(MAYBE_DONE, "poll"))?
    } else {
        return Ok(None);
    };
    let polls = polls_item.callees().filter(|it| standard::is_future_poll(it.name));
    let polls = Vec::from_iter(polls.map(|it| it.id));
    let targets = polls.clone();
    let model = Model::new(move |frame, arguments| {
        let items = Record::filled(frame.flattened(argument(arguments, 0)));
        let outputs = polls.iter().map(|poll| {
            let item = frame.boxed(items);
            let output = frame.call(*poll, &[item, Value::NONE]);
            frame.flattened(output.all())
        });
        Record::filled(outputs.collect())
    });
    Ok((!targets.is_empty()).then(|| model.calling(targets)))
}
