//! What a function does, where its mark or a library's file says so.

use anyhow::{Context, Result};

use super::link::{FunctionId, Program};
use crate::ir::{DROP, names};
use crate::libraries::{self, Mark, Role, Target, axum};

#[derive(Debug)]
pub enum Meaning {
    Marked(Marked),
    /// With the functions that the role's targets picked.
    Known(Role, Vec<FunctionId>),
}

#[derive(Debug)]
pub struct Marked {
    pub mark: Mark,
    /// The mark's type arguments.
    pub types: Vec<String>,
    /// For a layer's `call` and `poll`, the callee that calls the inner service.
    pub callee: Option<FunctionId>,
}

impl Meaning {
    pub(super) fn of(program: &Program<'_>, id: FunctionId) -> Result<Option<Self>> {
        if let Some((mark, marker)) = program.mark_in(id) {
            let types = names::arguments(&program.full_name(marker))
                .into_iter()
                .map(str::to_owned)
                .collect();
            let callee =
                program.calls(id).find(|callee| program.has_mark(*callee, Mark::CallsInner));
            return Ok(Some(Self::Marked(Marked { mark, types, callee })));
        }
        // A guard's destructor is reached through the compiler's own function for its type.
        let name = program.name(id);
        if name.short == DROP
            && program.calls(id).any(|callee| program.has_mark(callee, Mark::Restores))
        {
            return Ok(Some(Self::Marked(Marked {
                mark: Mark::Restores,
                types: Vec::new(),
                callee: None,
            })));
        }
        let Some(role) = libraries::role(name) else { return Ok(None) };
        let cant_follow =
            || format!("can't follow `{}` in this version of {}", name.short, name.defining_crate);
        Ok(Some(Self::Known(role, targets(program, id, role).with_context(cant_follow)?)))
    }
}

fn targets(program: &Program<'_>, id: FunctionId, role: Role) -> Option<Vec<FunctionId>> {
    let find =
        |target: &Target| program.nearest(id, |function| target(program.name(function)), |_| true);
    let boxer_of = |service: &str| {
        let is_boxer = |function| {
            axum::boxes_route(program.name(function))
                && program.full_name(function).contains(service)
        };
        program.nearest(id, is_boxer, axum::builds_routes)
    };
    match role {
        Role::Spawns { target, .. } => Some(vec![find(&target)?]),
        Role::Serves(targets) => targets.iter().map(find).collect(),
        Role::LayersRoutes { .. } => Some(vec![boxer_of("")?]),
        Role::MayAddRoute { .. } => {
            // Only a generic function can have been given a handler. It also makes other routes,
            // such as the one that answers 405.
            let name = program.full_name(id);
            Some(Vec::from_iter(
                names::arguments(&name).first().and_then(|handler| boxer_of(handler)),
            ))
        }
        _ => Some(Vec::new()),
    }
}
