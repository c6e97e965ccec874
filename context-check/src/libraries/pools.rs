//! rayon, and async-task, on which smol and async-std are built.

use super::{Name, Role};

pub(super) fn role(name: Name) -> Option<Role> {
    match name.defining_crate {
        "rayon_core"
            if name.short.ends_with("Job>::as_job_ref")
                || name.short.ends_with("Job>::into_job_ref") =>
        {
            Some(Role::Spawns {
                target: |name| name.short.ends_with(" as rayon_core::job::Job>::execute"),
                what: "job",
            })
        }
        "async_task"
            if name.short.ends_with("RawTask>::allocate")
                || name.short.ends_with("Builder>::spawn_unchecked") =>
        {
            Some(Role::Spawns {
                target: |name| name.short.ends_with("RawTask>::run"),
                what: "task",
            })
        }
        _ => None,
    }
}
