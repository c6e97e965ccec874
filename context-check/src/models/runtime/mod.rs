//! `context-runtime` and `context-tower`, which say for themselves what their functions do.
//!
//! Built with [`CFG`], each such function calls an empty one in `context_runtime::marks`, where the
//! marks are described. Their type arguments name the context type or the wrapper.

mod scopes;
mod snapshots;
pub(super) mod wrappers;

use anyhow::{Context, Result};

use super::{Model, Subject, http};
use crate::domain::{Record, Type};
use crate::engine::Frame;
use crate::graph::FunctionId;
use crate::ir::{DROP, names};

pub const CFG: &str = "context_check";
pub const CRATE: &str = "context_runtime";
pub const MARKED_CRATES: [&str; 2] = [CRATE, "context_tower"];

/// Only a runtime that has this function has the marks that we know.
pub const PROTOCOL: &str = "context_runtime::marks::protocol_3";

/// Whether the crate is one of this project's libraries.
pub fn is_ours(name: &str) -> bool {
    MARKED_CRATES.contains(&name) || name == "context_tracing"
}

pub fn is_owned(ty: Type) -> bool {
    ty.starts_with(wrappers::OWNED)
}

/// Our other libraries use snapshots to do what the marks around those uses have said already.
fn is_accounted_for(frame: &Frame<'_, '_>) -> bool {
    frame.library().is_some_and(|library| is_ours(&library) && *library != CRATE)
}

/// A function, and what its mark says.
pub(super) struct Mark<'a> {
    pub function: FunctionId,
    pub name: &'a str,
    types: Vec<Type>,
    subject: Subject<'a>,
}

impl<'a> Mark<'a> {
    fn of(function: Subject<'a>) -> Option<Self> {
        if !MARKED_CRATES.contains(&function.name.defining_crate) {
            return None;
        }
        function.callees().find_map(|callee| {
            let name = callee.name.short.strip_prefix("context_runtime::marks::")?;
            let types = names::arguments(&callee.full_name())
                .into_iter()
                .map(|it| it.to_owned().into())
                .collect();
            Some(Self { function: function.id, name, types, subject: function })
        })
    }

    /// The function that it calls, and that has this mark.
    pub fn callee_marked(&self, name: &str) -> Option<FunctionId> {
        self.subject
            .callees()
            .filter_map(Self::of)
            .find(|mark| mark.name == name)
            .map(|mark| mark.function)
    }

    /// One of its type arguments.
    pub fn ty(&self, index: usize) -> Type {
        self.types.get(index).copied().unwrap_or_else(|| String::new().into())
    }

    /// The types in an argument such as `(A, (B, ()))`.
    fn list(&self, index: usize) -> Vec<Type> {
        names::list_items(self.ty(index).get()).map(|name| name.to_owned().into()).collect()
    }
}

pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    if function.name.short == DROP {
        return Ok(destructor(function));
    }
    let Some(mark) = Mark::of(function) else { return Ok(None) };
    let groups = [scopes::model, wrappers::model, snapshots::model, http::layers::marked];
    let model = groups.iter().find_map(|group| group(&mark));
    model
        .map(Some)
        .with_context(|| format!("can't follow the mark `{}`: update `context-check`", mark.name))
}

pub(super) fn required_by(function: Subject<'_>) -> Option<String> {
    Mark::of(function).filter(|mark| mark.name == "reads").map(|mark| mark.ty(0).to_string())
}

/// The compiler's own function that drops a value, where that is one of our guards or wrappers.
fn destructor(glue: Subject<'_>) -> Option<Model> {
    let own = glue.callees().find(|it| it.name.last() == "drop" && is_ours(it.name.defining_crate));
    // A wrapper such as `Scoped` drops its future inside its own `Drop`, under its context. The
    // compiler's code then drops the emptied field, which must not count as a drop outside it.
    let is_resumed = |it| Mark::of(it).is_some_and(|mark| mark.name == "resumes");
    if let Some(own) = own
        && (is_resumed(own)
            || own.nearest(is_resumed, |name| is_ours(name.defining_crate)).is_some())
    {
        let own = own.id;
        return Some(
            Model::new(move |frame, arguments| frame.call(own, arguments)).calling([own]).alone(),
        );
    }
    // A guard changes the context of the function that drops it.
    let guard = guard_in(glue, 2)?;
    let name = glue.full_name();
    let ty = *names::arguments(&name).first()?;
    (ty.starts_with(CRATE) && !ty.contains('<')).then(|| {
        Model::new(move |frame, arguments| {
            frame.call(guard, arguments);
            Record::EMPTY
        })
    })
}

/// The marked destructor that `glue` leads to through at most `depth` fields.
fn guard_in(glue: Subject<'_>, depth: usize) -> Option<FunctionId> {
    glue.callees().find_map(|callee| match callee.name.short {
        DROP => guard_in(callee, depth.checked_sub(1)?),
        _ => Mark::of(callee)
            .filter(|it| matches!(it.name, "restores" | "enters_inherited"))
            .map(|it| it.function),
    })
}
