//! The standard library. Its functions that are not generic are precompiled, and have no IR.

use super::{Name, Role};
use crate::ir::CLOSURE;

pub(super) fn role(name: Name) -> Option<Role> {
    if !is_standard(name.defining_crate) {
        return None;
    }
    let last = name.short.rsplit(':').next()?;
    if name.defining_crate == "std"
        && name.short.contains("std::thread::")
        && last.starts_with("spawn_unchecked")
    {
        return Some(Role::StartsThread);
    }
    if name.short.starts_with("<core::task::wake::Waker") {
        return Some(Role::Wakes);
    }
    if !name.short.starts_with("<core::option::Option") {
        return None;
    }
    match last {
        "is_some" | "as_ref" | "as_deref" | "cloned" | "copied" => {
            Some(Role::KeepsAnswer { negates: false })
        }
        "is_none" | "branch" | "ok_or" => Some(Role::KeepsAnswer { negates: true }),
        "map" | "and_then" | "is_some_and" | "inspect" | "filter" | "map_or" => {
            Some(Role::CallsOnSome)
        }
        _ => None,
    }
}

/// These hand a closure or a function pointer to precompiled code, which calls it at once.
pub fn is_standard(name: &str) -> bool {
    matches!(name, "alloc" | "core" | "std")
}

pub fn is_closure_call(name: Name) -> bool {
    name.short.contains(" as core::ops::function::Fn") || name.short.ends_with('}')
}

/// A `dyn` with only such methods is lent to a formatter, and used on the spot.
pub fn is_formatting(name: Name) -> bool {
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
pub fn is_polled(name: Name, methods: usize) -> bool {
    method(name).starts_with("poll")
        || (name.short.ends_with('}') && !name.short.contains("{shim") && methods == 1)
}

/// What `?` calls on its way out.
pub fn returns_error(name: Name) -> bool {
    name.short.ends_with(">::from_residual")
}

/// A thread-local's key is a constant at each use. If we see none, it is one of std's own.
pub fn calls_only_constants(name: Name) -> bool {
    name.short.starts_with("<std::thread::local::LocalKey>")
}

/// A trait's method that takes `self` and a `Context`, and nothing else.
pub fn is_poll(name: Name) -> bool {
    let methods = [
        "poll",
        "poll_frame",
        "poll_next",
        "poll_ready",
        "poll_unpin",
        "try_poll",
        "try_poll_next",
    ];
    name.short.rsplit(':').next().is_some_and(|last| methods.contains(&last))
        && name.short.contains(" as ")
}

/// What puts a value on the heap.
pub fn is_boxing(name: Name) -> bool {
    ["<alloc::boxed::Box>::new", "<alloc::rc::Rc>::new", "<alloc::sync::Arc>::new"]
        .contains(&name.short)
}

/// Whether it is called through a `fn` pointer, with no `slot`, or as a closure, future or stream.
pub fn has_common_type(name: Name, slot: Option<u32>) -> bool {
    slot.is_none() || is_closure_call(name) || method(name).starts_with("poll")
}

pub fn is_drop(name: Name) -> bool {
    name.short.ends_with(" as core::ops::drop::Drop>::drop")
}
