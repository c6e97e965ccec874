//! The standard library. Its functions that are not generic are precompiled, and have no IR.

use anyhow::Result;

use super::{Model, Subject, argument};
use crate::domain::{Allocation, Atom, Base, Object, Pointer, Record, Value, WORD};
use crate::engine::Frame;
use crate::graph::{FunctionId, Name, Pointee, Program};
use crate::ir::{CLOSURE, UNBOUNDED};

pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    let (id, name) = (function.id, function.name);
    if !is_standard(name.defining_crate) {
        return Ok(None);
    }
    Ok(match (name.self_type().unwrap_or_default(), name.last()) {
        _ if starts_thread(name) => Some(
            Model::new(move |frame, arguments| {
                frame.apart(|frame| {
                    if !starts_thread(frame.name()) {
                        frame.start("thread");
                    }
                    frame.call_code(id, arguments)
                })
            })
            .spawning(),
        ),
        // To wake a task does not run it here.
        ("core::task::wake::Waker", _) => Some(Model::inert()),
        ("", "box_new_uninit" | "exchange_malloc") | ("alloc::boxed::Box", "new_uninit") => {
            Some(Model::new(|frame, _| Record::of_words(&[frame.boxed(Record::EMPTY)])))
        }
        ("alloc::sync::Arc" | "alloc::rc::Rc", "new" | "default" | "new_cyclic") => {
            Some(Model::new(move |frame, arguments| share(frame, id, arguments)))
        }
        (ty @ ("core::option::Option" | "core::result::Result"), method) => {
            negates_answer(ty, method).map(|negates| keeping_answer(id, negates))
        }
        _ => None,
    })
}

/// A library's `clone` that would be taken as opaque returns a copy of its receiver. That is cut to
/// the size of the result, so it takes in nothing from the fields beside it.
pub(super) fn cloning(function: Subject<'_>) -> Result<Option<Model>> {
    let id = function.id;
    let is_clone = function.name.short.ends_with(" as core::clone::Clone>::clone");
    Ok((is_clone && !function.program.is_generic(id)).then(|| {
        Model::new(move |frame, arguments| match frame.graph().matters(id) {
            true => frame.call_code(id, arguments),
            false => frame.read(argument(arguments, 0), UNBOUNDED),
        })
    }))
}

fn starts_thread(name: Name<'_>) -> bool {
    name.short.contains("std::thread::") && name.last().starts_with("spawn_unchecked")
}

/// Turns the box that an `Arc` is made in into a shared object.
fn share(frame: &mut Frame<'_, '_>, maker: FunctionId, arguments: &[Value]) -> Record {
    let made = frame.open(maker, arguments).word(0);
    let initial = frame.pointee(made).map(|value| frame.frozen(value));
    let is_private = frame.running_library().is_some_and(|it| !it.is_empty() && !is_standard(&it));
    let allocation = Allocation::Heap { site: frame.origin(), maker, header: 2 * WORD, is_private };
    Record::of_words(&[Pointer::to(Base::Shared(Object::new(allocation, initial))).into()])
}

/// For a method whose result still tells whether a `try_get` succeeded, whether it turns the
/// answer round. `Some` and `true` are not zero, while `Ok` and `Continue` are.
fn negates_answer(ty: &str, method: &str) -> Option<bool> {
    match (ty.ends_with("Option"), method) {
        (_, "as_ref" | "as_deref" | "cloned" | "copied" | "map" | "inspect") => Some(false),
        (true, "is_some") | (false, "is_err" | "branch" | "map_err") => Some(false),
        (true, "is_none" | "branch" | "ok_or" | "ok_or_else") | (false, "is_ok" | "ok") => {
            Some(true)
        }
        _ => None,
    }
}

fn keeping_answer(id: FunctionId, negates: bool) -> Model {
    Model::new(move |frame, arguments| {
        let receiver = argument(arguments, 0);
        let answers = receiver.join(frame.read(receiver, WORD).all());
        let answers = answers.only(|atom| matches!(atom, Atom::Answer { .. }));
        let result = frame.call_code(id, arguments);
        if answers.is_empty() {
            return result;
        }
        let answers = if negates { answers.negated() } else { answers };
        result.map(Value::without_answers).with(Record::filled(answers))
    })
}

pub fn is_standard(name: &str) -> bool {
    matches!(name, "alloc" | "core" | "std")
}

/// std hands a closure or a function pointer to precompiled code, which calls it at once. And a
/// `dyn` that can only be formatted is lent to a formatter, unless it is boxed.
pub fn is_called_at_once(program: &Program<'_>, taker: FunctionId, pointee: &Pointee) -> bool {
    let is_standard = is_standard(program.name(taker).defining_crate);
    let mut methods = pointee.methods().map(|id| program.name(id)).peekable();
    match pointee {
        Pointee::Function(_) => is_standard,
        Pointee::Vtable(_) => {
            methods.peek().is_some()
                && methods.all(|name| is_formatting(name) || (is_standard && is_closure_call(name)))
                && (is_standard || !is_boxed_by(program, taker, pointee))
        }
    }
}

/// Whether `taker` puts a value of the vtable's type on the heap, to be used at any later time.
fn is_boxed_by(program: &Program<'_>, taker: FunctionId, vtable: &Pointee) -> bool {
    let boxing = ["<alloc::boxed::Box>::new", "<alloc::rc::Rc>::new", "<alloc::sync::Arc>::new"];
    program.calls(taker).filter(|callee| boxing.contains(&program.name(*callee).short)).any(
        |boxer| {
            let method =
                vtable.methods().next().map(|it| program.full_name(it)).unwrap_or_default();
            let ty = method.strip_prefix('<').and_then(|rest| rest.rsplit_once(" as "));
            ty.is_some_and(|(ty, _)| program.full_name(boxer).ends_with(&format!("<{ty}>>::new")))
        },
    )
}

fn is_closure_call(name: Name<'_>) -> bool {
    name.short.contains(" as core::ops::function::Fn") || name.short.ends_with('}')
}

fn is_formatting(name: Name<'_>) -> bool {
    let path = name.short.split("::{").next().unwrap_or_default();
    (path.contains(" as core::fmt::") && path.ends_with(">::fmt"))
        || path.ends_with(" as tracing_core::field::Value>::record")
}

/// The trait method that a vtable's function stands for. An async block's `poll` has no name.
pub fn method(name: Name<'_>) -> &str {
    let path = name.short.split("::{shim").next().unwrap_or_default();
    if path.ends_with('}') { CLOSURE } else { path.rsplit(':').next().unwrap_or_default() }
}

/// Whether a function polls a future or a stream, given the `methods` of its vtable. A closure's
/// vtable has a shim beside its body, and an async block's has none.
pub fn is_polled(name: Name<'_>, methods: usize) -> bool {
    method(name).starts_with("poll")
        || (name.short.ends_with('}') && !name.short.contains("{shim") && methods == 1)
}

/// Whether it is `Future::poll`, or may be an async block.
pub fn is_future_poll(name: Name<'_>) -> bool {
    name.short.ends_with(" as core::future::future::Future>::poll") || name.short.ends_with('}')
}

/// A thread-local's key is a constant at each use. If we see none, it is one of std's own.
pub fn calls_only_constants(name: Name<'_>) -> bool {
    name.short.starts_with("<std::thread::local::LocalKey>")
}

/// Whether it is called as a closure, a future, a stream or an error.
pub fn has_common_type(name: Name<'_>) -> bool {
    is_closure_call(name) || method(name).starts_with("poll") || describes_error(name)
}

/// Whether it is one of the methods that a `dyn Error` has.
pub fn describes_error(name: Name<'_>) -> bool {
    is_formatting(name) || name.short.contains(" as core::error::Error>")
}
