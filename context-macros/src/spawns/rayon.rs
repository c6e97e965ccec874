//! The functions that are given to rayon, whose threads run one job in the middle of another.

use proc_macro2::TokenStream;
use syn::Expr;

use super::closure::{caller, enter, innermost, needs_its_signature};
use crate::syntax::{first_span, generate, generate_at, plain_expr};

/// For a method of a parallel iterator. With no `arity`, only a closure is taken for a job.
pub(super) fn inherit(argument: &mut Expr, arity: Option<usize>, private: &TokenStream) {
    let inheritance = generate!(#private::Inheritance::for_rayon());
    let job = innermost(argument);
    *job = match (&mut *job, arity) {
        (Expr::Closure(closure), _) => enter(closure, &inheritance, private),
        (other, Some(arity)) => {
            let caller = caller(arity, &inheritance, private);
            Expr::Verbatim(generate_at!(first_span(other)=> { let __job = #other; #caller }))
        }
        (_, None) => return,
    };
}

/// For a method that is rayon's only if [`ask_receiver`] says so. Returns whether it has changed.
pub(super) fn inherit_if_pool(argument: &mut Expr, arity: usize, private: &TokenStream) -> bool {
    let job = innermost(argument);
    let is_closure =
        matches!(job, Expr::Closure(it) if it.inputs.len() == arity && it.asyncness.is_none());
    let is_function = is_closure || is_named_function(job);
    *job = match &mut *job {
        Expr::Closure(closure) if is_closure && (arity > 0 || needs_its_signature(closure)) => {
            enter(closure, &generate!(__receiver.kind().if_pool()), private)
        }
        _ if arity == 0 && is_function => {
            Expr::Verbatim(generate_at!(first_span(job)=> __receiver.kind().job(#job)))
        }
        _ => return false,
    };
    true
}

/// A function that is passed by name to a scope's `spawn` takes that scope as its parameter.
pub(super) fn inherit_if_scope(job: &mut Expr) {
    *job = Expr::Verbatim(generate_at!(first_span(job)=> __receiver.kind().scoped_job(#job)));
}

fn is_named_function(argument: &Expr) -> bool {
    match plain_expr(argument) {
        Expr::Reference(borrow) => borrow.mutability.is_none() && is_named_function(&borrow.expr),
        other => matches!(other, Expr::Path(_) | Expr::Field(_)),
    }
}

/// Declares `__receiver` around a method call. Its type names the type of the call's receiver, so
/// the arguments can ask it whether that is rayon's pool.
pub(super) fn ask_receiver(expr: &mut Expr, private: &TokenStream) {
    use Expr::*;
    let MethodCall(call) = expr else { return };
    let (receiver, span) = (&mut *call.receiver, call.method.span());
    let learn = match plain_expr(receiver) {
        // Passing a variable or a field through a function would move it. So its type is learnt
        // from a copy of the expression, in a branch that never runs.
        place @ (Field(_) | Index(_) | Macro(_) | Path(_) | Unary(_)) => {
            generate_at!(span=> if false { __receiver.of_place(&(#place)); loop {} })
        }
        value => {
            *receiver = Verbatim(generate_at!(span=> __receiver.of(#value)));
            TokenStream::new()
        }
    };
    *expr = Verbatim(generate_at!(span=> #private::block!(
        let __receiver = #private::Receiver::UNKNOWN;
        #learn
        #call
    )));
}
