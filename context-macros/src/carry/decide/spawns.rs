//! What a spawner or a pool is given.

use syn::punctuated::Punctuated;
use syn::{Expr, Signature, Stmt, Token};

use super::callee::{Callee, Spawner};
use super::state::Decider;
use super::variables::Kind;
use crate::carry::decisions::{Node, Pool, Step, Wrapper};
use crate::names;
use crate::syntax::{
    any_token, as_variable, callee_names, ends_with, is_closure, is_punct, mentions, plain_expr,
};

impl Decider<'_> {
    pub(super) fn offer(&mut self, call: Node, pool: Option<Pool>, has_other_work: bool) {
        let to_any_scope = match pool {
            None | Some(Pool::Certain) => return,
            Some(pool) => pool == Pool::NamedLikeRayon && !has_other_work,
        };
        self.push_unless_frozen(call, Step::Offer { to_any_scope });
    }

    pub(super) fn is_job(&self, argument: &Expr) -> bool {
        match plain_expr(argument) {
            Expr::Closure(_) => true,
            Expr::Reference(borrow) => self.is_job(&borrow.expr),
            Expr::Block(it) => {
                matches!(it.block.stmts.last(), Some(Stmt::Expr(tail, None)) if self.is_job(tail))
            }
            other => matches!(self.kind_of(other), Some(Kind::Closure { .. } | Kind::JobParam)),
        }
    }

    /// A function's name, or a closure that captures nothing. A job like that has nothing to drop
    /// in its context, so its wrapper need not be an `FnOnce`.
    fn owns_nothing(&self, job: &Expr) -> bool {
        match self.kind_of(job) {
            Some(Kind::Closure { id, .. }) => self.facts[id].captured.is_empty(),
            kind => kind.is_none() && matches!(job, Expr::Path(_)),
        }
    }

    /// The first argument that is no name, handle or scope. Any later one may be a callback or a
    /// signal, which should neither inherit nor change its type.
    pub(super) fn work_among(
        &self,
        callee: &Callee,
        all: &Punctuated<Expr, Token![,]>,
    ) -> Option<usize> {
        let takes_owner_first = callee.name() == names::SPAWN_SCOPED || callee.is_in(names::TOKIO);
        (usize::from(takes_owner_first && all.len() > 1)..all.len()).find(|index| {
            let is_reference = all.len() > 1 && self.kind_of(&all[*index]) == Some(Kind::Reference);
            !is_reference && !matches!(plain_expr(&all[*index]), Expr::Lit(_) | Expr::Reference(_))
        })
    }

    /// How to bind a spawner's work as a whole, so that work with no attribute inherits too.
    pub(super) fn wrapper(
        &self,
        spawner: Spawner,
        callee: &Callee,
        work: &Expr,
    ) -> Option<Wrapper> {
        let Signature { ident, asyncness, output, .. } = self.surroundings.sig;
        let (name, returns_opaque) =
            (ident.to_string(), asyncness.is_some() || mentions(output, &["impl"]));
        match (plain_expr(work), spawner) {
            (Expr::Closure(_), _) => None,
            _ if ends_with(&callee_names(work), &[names::DETACHED]) => None,
            (Expr::Async(_), _) => Some(Wrapper::Task),
            (_, Spawner::Task) => Some(Wrapper::MaybeTask),
            // The function's own opaque type would match every probe's at once.
            (Expr::Call(_), _) if returns_opaque && ends_with(&callee_names(work), &[&name]) => {
                Some(Wrapper::MaybeTask)
            }
            (other, Spawner::Thread) if !self.owns_nothing(other) => Some(Wrapper::MaybeJob),
            (other, _) if self.is_job(other) || is_polled_closure(other) => None,
            // It may make a closure, from which a probe would hide the callee's bounds.
            (Expr::Macro(call), _)
                if any_token(call.mac.tokens.clone(), &mut |it| is_punct(it, '|')) =>
            {
                None
            }
            // A function that passed a wrapper to itself would need a new type at each level.
            _ => Some(Wrapper::MaybeWork { binds_functions: name != callee.name() }),
        }
    }

    fn kind_of(&self, expr: &Expr) -> Option<Kind> {
        self.variables.kind_of(as_variable(expr)?)
    }
}

/// The closure is all that `poll_fn` runs, and a wrapper's destructor would lengthen its borrows.
pub(super) fn is_polled_closure(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(call) if call.args.iter().all(is_closure))
        && ends_with(&callee_names(expr), &[names::POLL_FN])
}
