//! What a spawner or a pool is given.

use syn::Expr;

use super::callee::Spawner;
use super::state::Decider;
use super::variables::Kind;
use crate::carry::decisions::{Node, Pool, Step, Wrapper};
use crate::names;
use crate::syntax::{as_variable, callee_names, ends_with, is_closure, plain_expr};

impl Decider<'_> {
    pub(super) fn offer(&mut self, call: Node, pool: Option<Pool>, has_other_work: bool) {
        let to_any_scope = match pool {
            None | Some(Pool::Certain) => return,
            Some(pool) => pool == Pool::NamedLikeRayon && !has_other_work,
        };
        self.push_unless_frozen(call, Step::Offer { to_any_scope });
    }

    pub(super) fn is_job(&self, argument: &Expr) -> bool {
        let referent = if let Expr::Reference(borrow) = argument { &borrow.expr } else { argument };
        let kind = as_variable(referent).and_then(|name| self.variables.kind_of(name));
        is_closure(referent) || matches!(kind, Some(Kind::Closure { .. } | Kind::JobParam))
    }

    /// A function's name, or a closure that captures nothing. A job like that has nothing to drop
    /// in its context, so its wrapper need not be an `FnOnce`.
    fn owns_nothing(&self, job: &Expr) -> bool {
        match as_variable(job).and_then(|name| self.variables.kind_of(name)) {
            Some(Kind::Closure { id, .. }) => self.facts[id].captured.is_empty(),
            kind => kind.is_none() && matches!(job, Expr::Path(_)),
        }
    }

    /// How to bind a spawner's argument as a whole, so that work with no attribute inherits too.
    pub(super) fn wrapper(
        &self,
        spawner: Spawner,
        argument: &Expr,
        is_main_argument: bool,
    ) -> Option<Wrapper> {
        match (plain_expr(argument), spawner) {
            (Expr::Closure(_), _) => None,
            _ if ends_with(&callee_names(argument), &[names::DETACHED]) => None,
            (Expr::Async(_), _) => is_main_argument.then_some(Wrapper::Task),
            (_, Spawner::Task) => Some(Wrapper::MaybeTask),
            (other, Spawner::Thread) if !self.owns_nothing(other) => Some(Wrapper::MaybeJob),
            (other, _) if self.is_job(other) || is_polled_closure(other) => None,
            _ => Some(Wrapper::MaybeWork { is_main_argument }),
        }
    }
}

/// The closure is all that `poll_fn` runs, and a wrapper's destructor would lengthen its borrows.
pub(super) fn is_polled_closure(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(call) if call.args.iter().all(is_closure))
        && ends_with(&callee_names(expr), &[names::POLL_FN])
}
