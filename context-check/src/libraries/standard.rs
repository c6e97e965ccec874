//! The standard library. Its functions that are not generic are precompiled, and have no IR.

use super::{Name, Role};
use crate::ir::CLOSURE;

pub(super) fn role(name: Name) -> Option<Role> {
    let last = name.short.rsplit("::").next()?;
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
    if path.ends_with('}') { CLOSURE } else { path.rsplit("::").next().unwrap_or_default() }
}

/// Whether a function polls a future or a stream, given the `methods` of its vtable. A closure's
/// vtable has a shim beside its body, and an async block's has none.
pub fn is_polled(name: Name, methods: usize) -> bool {
    method(name).starts_with("poll")
        || (name.short.ends_with('}') && !name.short.contains("{shim") && methods == 1)
}
