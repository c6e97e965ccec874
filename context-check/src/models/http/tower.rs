//! tower's `Buffer`, which calls the service beneath it on a task of its own.
//!
//! That is done here at each call, so that the next layer gets the context that the request carries.

use anyhow::Result;

use crate::domain::{Record, Tag, Value};
use crate::engine::Frame;
use crate::graph::Weight;
use crate::models::{Model, Subject, argument};

const BUFFER: &str = "tower::buffer::service::Buffer";
const WORKER: &str = "tower::buffer::worker::Worker";

pub fn model(function: Subject<'_>) -> Result<Option<Model>> {
    if function.name.defining_crate != "tower" {
        return Ok(None);
    }
    function.expect("Buffer::new", |it| it.is_method(BUFFER, "new"))?;
    Ok(Some(if function.is_method(BUFFER, "new") {
        let worker = function.needs(|it| it.is_method(WORKER, "poll"))?;
        let call =
            worker.needs(|it| it.name.short.ends_with(" as tower_service::Service>::call"))?.id;
        let model = Model::new(move |frame, arguments| {
            let service = frame.by_value(arguments);
            Record::filled(frame.make(Tag::Deferred(call), service))
        });
        model.weighing(Weight::ToAll).calling([call])
    } else if function.is_method(BUFFER, "call") {
        let id = function.id;
        let model = Model::new(move |frame, arguments| {
            let buffers =
                frame.find(argument(arguments, 0), |it| matches!(*it.tag, Tag::Deferred(_)));
            if buffers.is_empty() {
                frame.open(id, arguments)
            } else {
                Record::filled(call(frame, buffers))
            }
        });
        model.weighing(Weight::ToAll)
    } else {
        return Ok(None);
    }))
}

/// Returns the futures, which come back to be polled by the caller.
fn call(frame: &mut Frame<'_, '_>, buffers: Value) -> Value {
    let each = buffers.tokens().filter_map(|buffer| {
        let Tag::Deferred(call) = *buffer.tag else { return None };
        let service = frame.boxed(buffer.inner);
        let future = frame.apart(|frame| {
            frame.start("buffer");
            frame.call(call, &[service, Value::NONE])
        });
        Some(frame.flattened(future.all()))
    });
    each.collect()
}
