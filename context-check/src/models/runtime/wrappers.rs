//! Futures, streams and messages that change the context of what is inside them.

use super::snapshots::{gives_way, snapshot, snapshots_in};
use super::{Mark, is_accounted_for};
use crate::domain::{Context, Policy, Record, Tag, Token, Type, Types, Value};
use crate::engine::{Fallback, Frame, Switch};
use crate::graph::{FunctionId, Weight};
use crate::models::{Model, argument, from};

/// A request's own value never goes with a message.
pub const OWNED: &str = "context_runtime::owned::";

pub(super) fn model(mark: &Mark<'_>) -> Option<Model> {
    let (function, wrapper, ty) = (mark.function, mark.ty(0), mark.ty(1));
    let with_policy = |policy: Policy| wrapping(function, wrapper, move |_| policy);
    Some(match mark.name {
        "wraps" => with_policy(Policy::Extends(Types::default().into())),
        "wraps_adding" => with_policy(Policy::Extends(Types::of([ty]).into())),
        "wraps_returned" => with_policy(Policy::Returned(Types::of(mark.list(1)).into())),
        "wraps_inherited" => {
            wrapping(function, wrapper, |context| Policy::Inherited(context.scope))
        }
        "wraps_body" => wrapping(function, wrapper, |context| Policy::Exact(context.scope)),
        "wraps_with_snapshot" => {
            Model::new(move |frame, arguments| bind(frame, function, wrapper, arguments))
                .weighing(Weight::ToCallers)
        }
        "wraps_message" => Model::new(move |frame, arguments| {
            let (inner, whole) = (frame.open(function, arguments), frame.context().scope);
            let whole = make(frame, wrapper, Policy::Exact(whole), inner);
            Record::filled(narrowed(frame, whole, |kept| *kept != ty && !kept.starts_with(OWNED)))
        })
        .weighing(Weight::ToAll),
        "narrows_message" => {
            let listed = mark.list(1);
            narrowing(wrapper, move |kept| listed.contains(kept))
        }
        "removes_from_message" => narrowing(wrapper, move |kept| *kept != ty),
        "resumes" => {
            Model::new(move |frame, arguments| resume(frame, function, wrapper, arguments, |it| it))
        }
        _ => return None,
    })
}

pub fn make(frame: &mut Frame<'_, '_>, ty: Type, policy: Policy, inner: Record) -> Value {
    let made_at = frame.origin();
    frame.make(Tag::Wrapper { ty, policy, made_at }, inner)
}

/// The token holds what the function's own code returns, so that the layout is kept.
fn wrapping(
    function: FunctionId,
    wrapper: Type,
    policy: impl Fn(Context) -> Policy + 'static,
) -> Model {
    let model = Model::new(move |frame, arguments| {
        let (inner, policy) = (frame.open(function, arguments), policy(frame.context()));
        Record::filled(make(frame, wrapper, policy, inner))
    });
    model.weighing(Weight::ToCallers)
}

fn bind(
    frame: &mut Frame<'_, '_>,
    function: FunctionId,
    wrapper: Type,
    arguments: &[Value],
) -> Record {
    let inner = frame.open(function, arguments);
    if is_accounted_for(frame) {
        return inner;
    }
    let snapshots = snapshots_in(frame, argument(arguments, 0));
    let each = snapshots.tokens().filter_map(|snapshot| {
        let policy = Policy::Exact(snapshot.scope()?);
        Some(made_from(frame, snapshot, |frame| make(frame, wrapper, policy, inner)))
    });
    Record::filled(each.collect())
}

/// Runs `make`, so that a type which the new token lacks is traced back to `source`.
pub fn made_from(
    frame: &mut Frame<'_, '_>,
    source: Token,
    make: impl FnOnce(&mut Frame<'_, '_>) -> Value,
) -> Value {
    frame.scoped(|frame| {
        frame.trace_to(Switch::Into(source.into()));
        make(frame)
    })
}

fn narrowing(wrapper: Type, keeps: impl Fn(&Type) -> bool + 'static) -> Model {
    let model = Model::new(move |frame, arguments| {
        let messages = wrappers_in(frame, argument(arguments, 0), wrapper).unwrap_or_default();
        Record::filled(narrowed(frame, messages, &keeps))
    });
    model.weighing(Weight::ToAll)
}

fn narrowed(frame: &mut Frame<'_, '_>, messages: Value, keeps: impl Fn(&Type) -> bool) -> Value {
    let each = messages.tokens().filter_map(|message| {
        let (Tag::Wrapper { ty, .. }, scope) = (&*message.tag, message.scope()?) else {
            return None;
        };
        let kept = scope.only(&keeps).into();
        if kept == scope {
            return Some(message.into());
        }
        Some(made_from(frame, message, |frame| {
            // When the envelope is opened, the runtime's code runs the snapshot inside it. So that
            // snapshot must lose the same types.
            let narrower = snapshot(frame, kept);
            let is_snapshot = |token: Token| matches!(*token.tag, Tag::Snapshot { .. });
            let inner =
                message.inner.map(|it| if it.tokens().any(is_snapshot) { narrower } else { it });
            make(frame, *ty, Policy::Exact(kept), inner)
        }))
    });
    each.collect()
}

pub fn arrived(frame: &mut Frame<'_, '_>, value: Value, wrapper: Type) -> Value {
    frame.find(value, |token| matches!(*token.tag, Tag::Wrapper { ty, .. } if ty == wrapper))
}

/// If none has arrived, all that the program makes, once those are known.
pub fn wrappers_in(frame: &mut Frame<'_, '_>, value: Value, wrapper: Type) -> Option<Value> {
    let arrived = arrived(frame, value, wrapper);
    if arrived.is_empty() { frame.fallback(Fallback::Wrapper(wrapper)) } else { Some(arrived) }
}

/// Runs `function` for each wrapper that it is called on, under that one's context.
pub fn resume(
    frame: &mut Frame<'_, '_>,
    function: FunctionId,
    wrapper: Type,
    arguments: &[Value],
    adjust: fn(Context) -> Context,
) -> Record {
    let receiver = argument(arguments, 0);
    let has_arrived = !arrived(frame, receiver, wrapper).is_empty();
    if !has_arrived && !frame.graph().matters(function) {
        return frame.call_opaque(None, arguments);
    }
    if !has_arrived
        && is_accounted_for(frame)
        && wrapper.starts_with(super::CRATE)
        && wrapper.contains("::Exact>")
    {
        return frame.open(function, arguments);
    }
    let Some(wrappers) = wrappers_in(frame, receiver, wrapper) else { return Record::EMPTY };
    if wrappers.is_empty() {
        return frame.scoped(|frame| {
            frame.lose_track();
            frame.open(function, arguments)
        });
    }
    let each = wrappers.tokens().map(|token| {
        // This token may be only a guess by type. If it has no context of its own, its contents
        // would run under ours, which may not be theirs. So the receiver's contents are used
        // instead.
        let is_own = has_arrived || token.scope().is_some();
        let receiver = if is_own { frame.boxed(token.inner) } else { receiver };
        frame.scoped(|frame| {
            enter(frame, token);
            frame.update(adjust);
            let result = frame.open(function, &[&[receiver], from(arguments, 1)].concat());
            if token.scope().is_none() {
                frame.note_return(result);
            }
            result
        })
    });
    each.reduce(Record::join).unwrap_or_default()
}

fn enter(frame: &mut Frame<'_, '_>, token: Token) {
    let Tag::Wrapper { policy, made_at, .. } = *token.tag else { return };
    let context = frame.context();
    match policy {
        Policy::Extends(types) => frame.install(&types, made_at),
        Policy::Returned(types) => {
            frame.trace_to(Switch::Into(token.into()));
            frame.install(&types, made_at);
        }
        Policy::Inherited(_) if gives_way(context) => {}
        Policy::Exact(scope) | Policy::Inherited(scope) => {
            frame.switch(context.under(scope), Switch::Into(token.into()));
        }
    }
}
