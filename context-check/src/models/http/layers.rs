//! `context-tower`'s layers. Which of them is where in a stack is found by running the stack.

use anyhow::Result;

use super::{CALL, POLL, drive, is_body};
use crate::domain::{Context, Policy, Record, Tag, Token, Type, Types, Value, WORD};
use crate::engine::{Frame, Loss};
use crate::graph::{FunctionId, Weight};
use crate::models::runtime::{Mark, wrappers};
use crate::models::{Model, Subject, argument, from};

pub fn model(function: Subject<'_>) -> Result<Option<Model>> {
    let (id, name) = (function.id, function.name);
    let applies = name.defining_crate == "context_tower"
        && name.short.ends_with(" as tower_layer::Layer>::layer");
    Ok(applies.then(|| {
        Model::new(move |frame, arguments| apply(frame, id, arguments)).weighing(Weight::ToCallers)
    }))
}

pub(in crate::models) fn marked(mark: &Mark<'_>) -> Option<Model> {
    let (function, ty) = (mark.function, mark.ty(0));
    let model = match mark.name {
        "makes_layer" => making(function, move |_| Types::of([ty])),
        "makes_optional_layer" => making(function, move |_| Types::possibly(ty)),
        "makes_inheriting_layer" => making(function, |frame| frame.context().scope.types.clone()),
        "makes_restoring_layer" => making(function, |_| Types::default()),
        "runs_layer" => {
            let calls_inner = mark.callee_marked("calls_inner")?;
            Model::new(move |frame, arguments| run(frame, calls_inner, ty, argument(arguments, 0)))
        }
        "resumes_layer" => Model::new(move |frame, arguments| {
            // The layer wraps the response's body in its context. The unwrapped body is taken out
            // of the result, or the server would seem to poll it with no context.
            let response = wrappers::resume(frame, function, ty, arguments, carrying);
            response.map(|value| value.only(|atom| !is_body(frame, atom)))
        }),
        // An async layer calls the inner service when it is polled. `run` has modelled that call
        // already.
        "calls_inner" => Model::new(|_, _| Record::EMPTY),
        _ => return None,
    };
    Some(model.weighing(Weight::ToAll))
}

fn layers_in(frame: &mut Frame<'_, '_>, value: Value, applied: bool) -> Value {
    frame.find(
        value,
        |token| matches!(*token.tag, Tag::Layer { is_applied, .. } if is_applied == applied),
    )
}

fn making(function: FunctionId, types: impl Fn(&mut Frame<'_, '_>) -> Types + 'static) -> Model {
    Model::new(move |frame, arguments| {
        let (mut adds, made) = (types(frame), frame.open(function, arguments).all());
        let mut builder = frame.flattened(made).only_tokens(|token| token.code().is_some());
        // A method such as `trust` adds to the layer that it is called on.
        for earlier in frame.flattened(made).tokens() {
            if let Tag::Layer { adds: earlier_adds, .. } = *earlier.tag {
                (adds, builder) = (adds.and(&earlier_adds), builder.join(earlier.inner.word(0)));
            }
        }
        let tag = Tag::Layer { adds: adds.into(), is_applied: false, made_at: frame.origin() };
        Record::filled(frame.make(tag, Record::of_words(&[builder])))
    })
}

fn apply(frame: &mut Frame<'_, '_>, function: FunctionId, arguments: &[Value]) -> Record {
    let (layers, service) =
        (layers_in(frame, argument(arguments, 0), false), frame.everything(from(arguments, 1)));
    if layers.is_empty() {
        return frame.call_code(function, arguments);
    }
    let each = layers.tokens().filter_map(|layer| {
        let Tag::Layer { adds, made_at, .. } = *layer.tag else { return None };
        let tag = Tag::Layer { adds, is_applied: true, made_at };
        Some(frame.make(tag, Record::of_words(&[layer.inner.word(0), service])))
    });
    Record::filled(each.collect())
}

/// The request takes the context of each layer on to the next.
fn carrying(context: Context) -> Context {
    Context { carried: Some(context.scope.types.clone().into()), ..context }
}

/// Calls the service beneath each layer that the receiver may be. `future` is the result's type.
fn run(
    frame: &mut Frame<'_, '_>,
    calls_inner: FunctionId,
    future: Type,
    receiver: Value,
) -> Record {
    let call = |frame: &mut Frame<'_, '_>, service: Value| {
        let inner = frame.open(calls_inner, &[service]).all();
        let inner = Record::filled(frame.flattened(inner));
        let policy = Policy::Exact(frame.context().scope);
        wrappers::make(frame, future, policy, inner)
    };
    let layers = layers_in(frame, receiver, true);
    if layers.is_empty() {
        return Record::filled(frame.scoped(|frame| {
            frame.lose_track();
            call(frame, receiver)
        }));
    }
    let each = layers.tokens().map(|layer| {
        frame.scoped(|frame| {
            enter(frame, layer);
            let service = frame.boxed(Record::filled(layer.inner.word(1)));
            call(frame, service)
        })
    });
    Record::filled(each.collect())
}

fn enter(frame: &mut Frame<'_, '_>, layer: Token) {
    let Tag::Layer { adds, made_at, .. } = *layer.tag else { return };
    let outside = frame.context();
    match outside.carried {
        Some(carried) => frame.update(|context| context.adding(&carried)),
        None => frame.lose(Loss::FirstLayer(outside.scope)),
    }
    let building = drive(frame, layer.inner.slice(0..WORD), CALL);
    drive(frame, building, POLL);
    frame.install(&adds, made_at);
    frame.update(carrying);
}
