//! Closures that are the arguments of a call.

use proc_macro2::TokenStream;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Expr, Token};

use super::closures::{Placement, Site};
use super::macros::awaits;
use super::pools::Pool;
use super::reuse::referent;
use super::{Carrier, chains, take_outer};
use crate::syntax::{
    as_variable, callee_names, ends_with, first_span, generate, generate_at, plain_expr,
    plain_expr_mut, starts_uppercase,
};

/// Beside the iterator methods, those of `Option`, `Result`, futures and streams.
const COMBINATORS: &[&str] = &[
    "and_then",
    "for_each_concurrent",
    "from_fn",
    "get_or_init",
    "get_or_insert_with",
    "inspect_err",
    "is_some_and",
    "map_err",
    "map_ok",
    "map_or",
    "map_or_else",
    "ok_or_else",
    "or_else",
    "or_insert_with",
    "poll_fn",
    "repeat_with",
    "successors",
    "then",
    "unfold",
    "unwrap_or_else",
];

/// These take any type, so they tell the compiler nothing about a closure's kind.
const CONTAINERS: &[&str] =
    &["insert", "push", "push_back", "push_front", "replace", "send", "service_fn", "set"];

pub(super) fn is_closure(expr: &Expr) -> bool {
    matches!(plain_expr(expr), Expr::Closure(_))
}

pub(super) fn is_boxing(callee: &[String]) -> bool {
    ["Box", "Arc", "Rc"].iter().any(|owner| ends_with(callee, &[owner, "new"]))
}

pub(super) fn arguments_mut(call: &mut Expr) -> Option<&mut Punctuated<Expr, Token![,]>> {
    match call {
        Expr::Call(call) => Some(&mut call.args),
        Expr::MethodCall(call) => Some(&mut call.args),
        _ => None,
    }
}

fn site_of_arguments(callee: &[String], pool: Option<Pool>) -> Site {
    let name = callee.last().map_or("", String::as_str);
    if pool.is_some_and(Pool::takes_jobs) {
        Site::Job
    } else if chains::is_iterator_method(name) || COMBINATORS.contains(&name) {
        Site::Adapter
    } else if name.contains("spawn") || is_boxing(callee) {
        Site::Escaping
    } else if starts_uppercase(name) || CONTAINERS.contains(&name) {
        Site::Stored
    } else {
        Site::Argument
    }
}

impl Carrier<'_> {
    pub(super) fn visit_call(&mut self, call: &mut Expr) {
        if self.visit_chain(call, false) {
            return;
        }
        let callee = callee_names(call);
        let pool = Pool::of(call, &callee, &self.variables);
        let placement = site_of_arguments(&callee, pool).on(pool);
        let offer = self.bind_spawned_and_offer(call, &callee, pool);
        match call {
            Expr::MethodCall(call) => self.visit_expr_mut(&mut call.receiver),
            Expr::Call(call) => match plain_expr_mut(&mut call.func) {
                Expr::Closure(called) if called.asyncness.is_none() && called.attrs.is_empty() => {
                    self.visit_closure_body(called)
                }
                _ => self.visit_expr_mut(&mut call.func),
            },
            _ => {}
        }
        let Some(arguments) = arguments_mut(call) else { return };

        // The compiler checks closures after the other arguments, and they may need that to infer
        // their types. So only a last, lone closure can be turned into a block.
        let count = arguments.len();
        if !arguments.iter().take(count.saturating_sub(1)).any(is_closure) {
            for argument in arguments {
                if !self.leave_if_unbound(argument) {
                    self.bind_closure_in_block(argument, placement.clone());
                    self.visit_expr_mut(argument);
                }
            }
            return self.run_before(offer, call);
        }
        let private = self.private;
        let captures =
            self.bind_arguments(arguments, &placement, &generate!(#private::Capture::now()));
        self.run_before(generate!(#captures #offer), call);
    }

    /// Binds what `call` spawns. If it is given any task or job, returns the offer to make for it.
    fn bind_spawned_and_offer(
        &mut self,
        call: &mut Expr,
        callee: &[String],
        pool: Option<Pool>,
    ) -> TokenStream {
        let Some(pool) = pool else {
            self.bind_spawned(call);
            return TokenStream::new();
        };
        let is_job = |argument: &Expr| match plain_expr(referent(argument)) {
            Expr::Closure(closure) => closure.attrs.is_empty(),
            other => as_variable(other).is_some_and(|name| self.jobs.contains(&name.to_string())),
        };
        let jobs = arguments_mut(call).into_iter().flatten().filter(|it| is_job(it)).count();
        let is_join = callee.last().is_some_and(|name| name.starts_with("join"));
        let has_other_work =
            is_join && jobs == 1 && arguments_mut(call).is_some_and(|all| all.len() == 2);
        // An offer is the thread's, so it can't stand while the function is suspended.
        let can_offer = pool != Pool::Certain && !awaits(call);

        let before = self.changes;
        self.bind_spawned(call);
        if can_offer && (jobs > 0 || self.changes > before) {
            return pool.offer(has_other_work, self.private);
        }
        TokenStream::new()
    }

    /// Leaves closures as closures, and returns the statements that must run before the call.
    pub(super) fn bind_arguments(
        &mut self,
        arguments: &mut Punctuated<Expr, Token![,]>,
        placement: &Placement,
        capture: &TokenStream,
    ) -> TokenStream {
        let mut captures = TokenStream::new();
        for argument in arguments {
            if self.leave_if_unbound(argument) {
                continue;
            }
            match plain_expr_mut(argument) {
                Expr::Closure(closure) => {
                    captures.extend(self.bind_closure(closure, placement, capture))
                }
                _ => self.visit_expr_mut(argument),
            }
        }
        captures
    }

    pub(super) fn run_before(&mut self, statements: TokenStream, call: &mut Expr) {
        if statements.is_empty() {
            return;
        }
        let attrs = match call {
            Expr::Call(call) => take_outer(&mut call.attrs),
            Expr::MethodCall(call) => take_outer(&mut call.attrs),
            _ => Vec::new(),
        };
        let private = self.private;
        self.replace(
            call,
            generate_at!(first_span(call)=> #(#attrs)* #private::block!(#statements #call)),
        );
    }
}
