//! Calls that may give their closures to a pool, whose threads run one job inside another.
//!
//! A name only makes a closure keep its own context. Where the callee turns out to be the user's
//! own wrapper, an offer lets that win all the same.

use proc_macro2::{Ident, Span, TokenStream};
use syn::parse::Parser;
use syn::visit::{self, Visit};
use syn::{Block, Expr};

use super::reuse::referent;
use super::variables::Variables;
use crate::syntax::{as_variable, callee_names, ends_with, generate, generated_at, plain_expr};

pub(super) const TASK_SPAWNERS: &[&str] = &["spawn", "spawn_local", "spawn_local_on", "spawn_on"];
const JOB_SPAWNERS: &[&str] =
    &["spawn_blocking", "spawn_blocking_on", "spawn_fifo", "spawn_scoped"];

/// The rest of what rayon and its `ThreadPool` run on the pool.
const RAYON_FUNCTIONS: &[&str] =
    &["broadcast", "install", "join", "join_context", "scope", "scope_fifo", "spawn_broadcast"];

/// How sure it is that a closure is a job, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pool {
    /// The callee has an everyday name that rayon uses too.
    NamedLikeRayon,
    /// It is named `spawn`, or starts with `par_`.
    NamedLikeSpawn,
    Certain,
}

fn names_parallel_work(name: &str) -> bool {
    name.starts_with("par_") || name == "into_par_iter"
}

pub(super) fn is_parallel(expr: &Expr, variables: &Variables) -> bool {
    match plain_expr(expr) {
        Expr::MethodCall(call) => {
            names_parallel_work(&call.method.to_string()) || is_parallel(&call.receiver, variables)
        }
        expr => as_variable(expr).is_some_and(|name| variables.is_parallel(name)),
    }
}

/// Whether `body` has the variable `name`, or a reference to it, as the argument of a pool.
pub(crate) fn gives_to_pool(body: &TokenStream, name: &Ident) -> bool {
    struct Finds<'a> {
        name: &'a Ident,
        variables: Variables,
        found: bool,
    }
    impl Visit<'_> for Finds<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            if let Expr::Call(syn::ExprCall { args, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args, .. }) = expr
            {
                self.found |= args.iter().any(|it| as_variable(referent(it)) == Some(self.name))
                    && Pool::of(expr, &callee_names(expr), &self.variables).is_some();
            }
            visit::visit_expr(self, expr);
        }
    }

    let statements = Block::parse_within.parse2(body.clone()).unwrap_or_default();
    let mut finds = Finds { name, variables: Variables::default(), found: false };
    statements.iter().for_each(|statement| finds.variables.visit_stmt(statement));
    statements.iter().for_each(|statement| finds.visit_stmt(statement));
    finds.found
}

impl Pool {
    pub(super) fn of(call: &Expr, callee: &[String], variables: &Variables) -> Option<Self> {
        let name = callee.last()?.as_str();
        let is_in = |owner: &str| callee.len() > 1 && callee[0] == owner;
        let is_spawner = TASK_SPAWNERS.contains(&name) || JOB_SPAWNERS.contains(&name);
        if is_in("rayon")
            || (is_spawner && (is_in("tokio") || ends_with(callee, &["thread", "spawn"])))
            || matches!(call, Expr::MethodCall(call) if is_parallel(&call.receiver, variables))
        {
            Some(Self::Certain)
        } else if is_spawner || names_parallel_work(name) {
            Some(Self::NamedLikeSpawn)
        } else if RAYON_FUNCTIONS.contains(&name) && !ends_with(callee, &["thread", "scope"]) {
            Some(Self::NamedLikeRayon)
        } else {
            None
        }
    }

    /// Whether the callee can be trusted to take any closure, as an owner that may keep it.
    pub(super) fn takes_jobs(self) -> bool {
        self > Self::NamedLikeRayon
    }

    /// The method of the capture with which a closure's body begins.
    pub(super) fn entrance(pool: Option<Self>, span: Span) -> Ident {
        let name = match pool {
            None => "enter",
            Some(Self::NamedLikeRayon) => "enter_pooled",
            Some(Self::NamedLikeSpawn) => "enter_spawned",
            Some(Self::Certain) => "enter_job",
        };
        Ident::new(name, generated_at(span))
    }

    /// The statement that goes before the call. `has_other_work` is for a `join` with a function
    /// beside the job, since that could open a scope and steal the job without withdrawing it.
    pub(super) fn offer(self, has_other_work: bool, private: &TokenStream) -> TokenStream {
        match self {
            Self::Certain => TokenStream::new(),
            Self::NamedLikeRayon if !has_other_work => {
                generate!(let __offered = #private::Offered::to_scopes();)
            }
            _ => generate!(let __offered = #private::Offered::to_entry();),
        }
    }
}
