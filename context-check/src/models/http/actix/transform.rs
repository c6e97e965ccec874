//! The future in which `wrap` builds a middleware around a service.
//!
//! It keeps the inner service's future and then the middleware's in the same bytes. Left to its own
//! code, it would seem to wrap the middleware around itself, again and again.

use anyhow::{Context, Result};

use crate::domain::{Allocation, Atom, Base, Record, Value};
use crate::engine::Frame;
use crate::graph::{FunctionId, Weight};
use crate::ir::{Callee, Operation, Place, names};
use crate::models::{Model, Subject, argument, standard};

const FUTURE: &str = "actix_service::transform::ApplyTransformFuture";

pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    if !function.is_method(FUTURE, "poll") {
        return Ok(None);
    }
    let steps = Steps::of(function).with_context(|| function.misfit())?;
    let model = Model::new(move |frame, arguments| steps.build(frame, argument(arguments, 0)));
    Ok(Some(model.weighing(Weight::ToAll)))
}

struct Steps {
    /// The name of the function that makes the `Rc` with the middleware's factory in it.
    store: String,
    poll_inner: FunctionId,
    new_transform: FunctionId,
    poll_own: FunctionId,
}

impl Steps {
    fn of(poll: Subject<'_>) -> Option<Self> {
        let (name, body) = (poll.full_name(), poll.body());
        let types = names::split_types(name.strip_prefix(&format!("<{FUTURE}<"))?);
        let calls = body.instructions().filter_map(|(place, it)| match it.operation {
            Operation::Call { callee: Callee::Direct(symbol), .. } => {
                Some((place, poll.other(poll.program.find(symbol)?)))
            }
            _ => None,
        });
        let calls: Vec<(Place, Subject<'_>)> = calls.filter(|(_, it)| it.id != poll.id).collect();
        let (middle, new_transform) =
            calls.iter().find(|(_, it)| it.name.last() == "new_transform")?;
        let poll_that_is = |is_before| {
            let mut polls = calls.iter().filter(|(_, it)| standard::is_future_poll(it.name));
            Some(polls.find(|(place, _)| body.can_follow(*place, *middle) == is_before)?.1.id)
        };
        Some(Self {
            store: format!("<alloc::rc::Rc<({}, {})>>::new", types.first()?, types.get(1)?),
            poll_inner: poll_that_is(true)?,
            new_transform: new_transform.id,
            poll_own: poll_that_is(false)?,
        })
    }

    fn build(&self, frame: &mut Frame<'_, '_>, future: Value) -> Record {
        let (program, all) = (frame.graph().program, frame.flattened(future));
        let is_store = |atom| {
            matches!(atom, Atom::Pointer(pointer) if matches!(pointer.base, Base::Shared(object)
                if matches!(*object.allocation, Allocation::Heap { maker, .. } if program.full_name(maker) == self.store)))
        };
        let inner = frame.boxed(Record::filled(all.only(|atom| !is_store(atom))));
        let inner = frame.call(self.poll_inner, &[inner, Value::NONE]).all();
        let inner = frame.flattened(inner);
        let own = frame.call(self.new_transform, &[all.only(is_store), inner, inner]);
        let own = frame.boxed(own);
        frame.call(self.poll_own, &[own, Value::NONE])
    }
}
