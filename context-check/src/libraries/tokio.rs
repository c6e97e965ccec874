//! tokio, where every kind of task, blocking or local or in a set, starts the same way.

use super::{Name, Role};

pub(super) const VERSIONS: (&str, &str) = ("tokio", "1");

pub(super) fn role(name: Name) -> Option<Role> {
    (name.short == "<tokio::runtime::task::raw::RawTask>::new").then_some(Role::Spawns {
        target: |name| name.short == "<tokio::runtime::task::core::Core>::poll",
        what: "task",
    })
}
