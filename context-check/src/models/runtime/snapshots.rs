//! Snapshots and codecs, which are followed as values with the types that they hold.

use super::wrappers::{self, made_from};
use super::{Mark, is_accounted_for};
use crate::domain::{
    Context, Interned, Kind, Policy, Record, Scope, Tag, Token, Type, Types, Value,
};
use crate::engine::{Fallback, Frame, Loss, Switch};
use crate::graph::{FunctionId, Weight};
use crate::models::{Model, argument};

pub(super) fn model(mark: &Mark<'_>) -> Option<Model> {
    let (function, ty) = (mark.function, mark.ty(0));
    Some(match mark.name {
        "takes_snapshot" => making(|frame, _| {
            let scope = frame.context().scope;
            snapshot(frame, scope)
        }),
        "empties_snapshot" => making(|frame, _| fresh(frame, Loss::Snapshot, Scope::default())),
        "adds_to_snapshot" => {
            making(move |frame, arguments| added(frame, argument(arguments, 0), &Types::of([ty])))
        }
        "removes_from_snapshot" => making(move |frame, arguments| {
            changed(frame, argument(arguments, 0), |frame, scope| {
                snapshot(frame, scope.only(|it| *it != ty).into())
            })
        }),
        "joins_snapshots" => making(|frame, arguments| {
            let fallback = either_of(snapshots_in(frame, argument(arguments, 1)));
            added(frame, argument(arguments, 0), &fallback)
        }),
        "runs_snapshot" => Model::new(move |frame, arguments| run(frame, function, arguments)),
        "enters_snapshot" => entering(|_| false),
        "enters_inherited" => entering(gives_way),
        "adds_to_codec" => adding_to_codec(ty, Types::of([mark.ty(1)])),
        "may_add_to_codec" => adding_to_codec(ty, Types::possibly(mark.ty(1))),
        "decodes_snapshot" => making(move |frame, arguments| {
            let Some(codecs) = wrappers::wrappers_in(frame, argument(arguments, 0), ty) else {
                return Value::NONE;
            };
            fresh(frame, Loss::Decoded, Scope::default().with(&either_of(codecs)))
        })
        .weighing(Weight::ToAll),
        _ => return None,
    })
}

fn making(make: impl Fn(&mut Frame<'_, '_>, &[Value]) -> Value + 'static) -> Model {
    let mut model = Model::new(move |frame, arguments| match is_accounted_for(frame) {
        true => Record::EMPTY,
        false => Record::filled(make(frame, arguments)),
    });
    model.shape.weight_in_users_code = Weight::ToAll;
    model.weighing(Weight::ToCallers)
}

pub(super) fn snapshot(frame: &mut Frame<'_, '_>, scope: Interned<Scope>) -> Value {
    let made_at = frame.origin();
    frame.make(Tag::Snapshot { scope, made_at }, Record::EMPTY)
}

/// A snapshot that owes nothing to the context it is made in.
fn fresh(frame: &mut Frame<'_, '_>, loss: Loss, scope: Scope) -> Value {
    frame.scoped(|frame| {
        frame.trace_to(Switch::Lost(loss));
        snapshot(frame, scope.into())
    })
}

fn changed(
    frame: &mut Frame<'_, '_>,
    value: Value,
    change: impl Fn(&mut Frame<'_, '_>, &Scope) -> Value,
) -> Value {
    let each = snapshots_in(frame, value).tokens().filter_map(|source| {
        let scope = source.scope()?;
        Some(made_from(frame, source, |frame| change(frame, &scope)))
    });
    each.collect()
}

fn added(frame: &mut Frame<'_, '_>, value: Value, types: &Types) -> Value {
    changed(frame, value, |frame, scope| {
        let at = frame.origin();
        frame.install(types, at);
        snapshot(frame, scope.with(types).into())
    })
}

/// The types that all of the tokens have, and as possible ones those that any has.
fn either_of(tokens: Value) -> Types {
    let each = tokens.tokens().filter_map(|token| Some(token.scope()?.types.clone()));
    each.reduce(|one, other| one.or(&other)).unwrap_or_default()
}

/// If none has arrived, one that stands for all that the program makes.
pub(super) fn snapshots_in(frame: &mut Frame<'_, '_>, value: Value) -> Value {
    let arrived = frame.find(value, |token| matches!(*token.tag, Tag::Snapshot { .. }));
    if !arrived.is_empty() {
        return arrived;
    }
    match frame.fallback(Fallback::Snapshot) {
        None => Value::NONE,
        // What the search has lost track of may hold a snapshot that is made nowhere in sight.
        Some(any) if any.is_empty() || frame.context().scope.kind == Kind::Unknown => {
            fresh(frame, Loss::Unfollowed, Scope::unknown())
        }
        Some(any) => frame.scoped(|frame| {
            frame.trace_to(Switch::Into(any));
            snapshot(frame, Scope::default().with(&either_of(any)).into())
        }),
    }
}

/// Whether inherited work runs inside a scope of its own task, which then wins. A task starts with
/// no context, so any type that is there comes from such a scope.
pub(super) fn gives_way(context: Context) -> bool {
    !context.scope.types.certain.is_empty()
}

fn run(frame: &mut Frame<'_, '_>, function: FunctionId, arguments: &[Value]) -> Record {
    if is_accounted_for(frame) {
        return frame.open(function, arguments);
    }
    let each = snapshots_in(frame, argument(arguments, 0)).tokens().map(|snapshot| {
        frame.scoped(|frame| {
            enter(frame, snapshot.into());
            frame.open(function, arguments)
        })
    });
    each.reduce(Record::join).unwrap_or_default()
}

fn entering(stays: fn(Context) -> bool) -> Model {
    Model::new(move |frame, arguments| {
        if !is_accounted_for(frame) && !stays(frame.context()) {
            let snapshots = snapshots_in(frame, argument(arguments, 0));
            enter(frame, snapshots);
        }
        Record::EMPTY
    })
}

fn enter(frame: &mut Frame<'_, '_>, snapshots: Value) {
    let context = frame.context();
    let each = snapshots.tokens().filter_map(Token::scope).map(|scope| context.under(scope));
    match each.reduce(Context::join) {
        Some(inside) => frame.switch(inside, Switch::Into(snapshots)),
        None => frame.lose_track(),
    }
}

fn adding_to_codec(codec: Type, types: Types) -> Model {
    let model = Model::new(move |frame, arguments| {
        let earlier = either_of(wrappers::arrived(frame, argument(arguments, 0), codec));
        let policy = Policy::Exact(Scope::default().with(&earlier.and(&types)).into());
        Record::filled(wrappers::make(frame, codec, policy, Record::EMPTY))
    });
    model.weighing(Weight::ToAll)
}
