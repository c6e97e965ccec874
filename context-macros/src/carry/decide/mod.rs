//! Reads a body once, and decides what to carry and how. It writes no code.

mod callee;
mod calls;
mod chains;
mod closures;
mod expressions;
mod macros;
mod position;
mod regions;
mod results;
mod reuse;
mod spawns;
mod state;
mod statements;
#[cfg(test)]
mod tests;
mod variables;

use proc_macro2::Ident;
use syn::{FnArg, ReceiverKind, Type};

use self::position::Position;
use self::state::Decider;
use self::variables::Kind;
use super::decisions::Decisions;
use super::pieces::Piece;
use super::surroundings::{Role, Surroundings};
use crate::syntax::pattern_names;

pub(super) fn decide(code: &[Piece], surroundings: &Surroundings) -> Decisions {
    let mut decider = Decider::new(surroundings);
    declare_parameters(&mut decider);
    let params = decider.variables.all.len();
    match code {
        [Piece::Statements(statements)] => decider.statements(statements, Decider::returned),
        [Piece::Expr(value)] if surroundings.role == Role::Init => decider.installed(value),
        half_typed => {
            decider.now.in_macro = true;
            decider.pieces(half_typed, Position::default());
        }
    }
    decider.decide_named_closures();

    let pooled = decider.variables.all[..params]
        .iter()
        .filter(|param| param.uses.iter().any(|it| it.at.entrance.pool.is_some()));
    Decisions { pooled_params: pooled.map(|it| it.name.clone()).collect(), ..decider.decisions }
}

fn declare_parameters(decider: &mut Decider) {
    let Surroundings { sig, context_params, job_params, .. } = decider.surroundings;
    for input in &sig.inputs {
        let (names, is_reference) = match input {
            // `#[async_trait]` renames `self`.
            FnArg::Receiver(receiver) => (
                ["self", "__self"].map(|name| Ident::new(name, receiver.self_token.span)).to_vec(),
                matches!(receiver.kind, ReceiverKind::Reference(..)),
            ),
            FnArg::Typed(param) => {
                (pattern_names(&param.pat), matches!(*param.ty, Type::Reference(_)))
            }
        };
        for name in names {
            let kind = if is_reference { Kind::Reference } else { Kind::Plain };
            let kind = if job_params.contains(&name) { Kind::JobParam } else { kind };
            decider.declare(name, kind, false);
        }
    }
    context_params.iter().for_each(|name| decider.declare(name.clone(), Kind::ContextParam, false));
}
