//! Gives a closure a context, without changing its signature or what else it captures and drops.

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::{Block, Expr, ExprClosure, Stmt};

use super::names::HOLD_A_CLOSURE;
use crate::syntax::{
    braces, callee_names, ends_with, first_span, generate, generate_at, generated_at, last_span,
    mentions, plain_expr_mut,
};

/// The expression that gives an argument its value, through blocks such as `{ let a = ..; || a }`.
pub(super) fn innermost(argument: &mut Expr) -> &mut Expr {
    fn tail(expr: &mut Expr) -> Option<&mut Expr> {
        let is_holder = HOLD_A_CLOSURE.iter().any(|end| ends_with(&callee_names(expr), end));
        match expr {
            Expr::Block(it) if it.label.is_none() => match it.block.stmts.last_mut()? {
                Stmt::Expr(tail, None) => Some(tail),
                _ => None,
            },
            Expr::Call(call) if is_holder => {
                call.args.first_mut().filter(|it| matches!(it, Expr::Closure(_)))
            }
            _ => None,
        }
    }

    let argument = plain_expr_mut(argument);
    if tail(argument).is_none() {
        return argument;
    }
    innermost(tail(argument).expect("it was just found"))
}

/// Whether a closure with no parameters is better changed in place than given to a probe.
///
/// Each way has a cost. A closure that is changed in place owns a context, so it can no longer be a
/// `fn` pointer. One that is given to a probe does not learn its return type from the callee, which
/// it needs in order to return a `Box<dyn Trait>` or a `&mut`.
pub(super) fn needs_its_signature(closure: &ExprClosure) -> bool {
    closure.capture.is_some() || mentions(&closure.body, &["Arc", "Box", "Rc", "mut"])
}

/// Makes a closure own `variable`, in code that never runs. A callee that asks for `Fn` still gets
/// one, since the compiler does not count a move that can't be reached.
pub(super) fn own(variable: &Ident, private: &TokenStream) -> TokenStream {
    generate!(#[allow(unreachable_code)] if false { loop {} #private::consume(#variable); })
}

/// Replaces the closure's body with what `rewrite` makes of it.
pub(super) fn rewrite_body(
    closure: &mut ExprClosure,
    rewrite: impl FnOnce(TokenStream) -> TokenStream,
) {
    // It must end where the user's body did: the edition of its span decides what it captures.
    let end = last_span(&closure.body);
    // Neither the user's braces or parentheses nor ours may look unnecessary.
    let body = match &mut *closure.body {
        Expr::Block(body) if body.label.is_none() && body.attrs.is_empty() => {
            let statements = &body.block.stmts;
            braces(end, generate!(; #(#statements)*))
        }
        body => {
            if let Expr::Paren(paren) = body {
                paren.paren_token = syn::token::Paren(generated_at(paren.paren_token.span.join()));
            }
            body.to_token_stream()
        }
    };
    let content = rewrite(body);
    let stmts = vec![Stmt::Expr(Expr::Verbatim(generate!(; { #content })), None)];
    let block = Block { brace_token: syn::token::Brace(end), stmts };
    *closure.body = Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block });
}

/// The compiler names this variable if the closure has to be a `fn` pointer or `Copy`.
fn context_variable(closure: &ExprClosure) -> (Ident, Span) {
    let span = first_span(closure);
    (Ident::new("context_unless_marked_unbound", generated_at(span)), span)
}

/// The closure, which enters `inheritance` for each call.
pub(super) fn enter(
    closure: &mut ExprClosure,
    inheritance: &TokenStream,
    private: &TokenStream,
) -> Expr {
    let (context, span) = context_variable(closure);
    let own = own(&context, private);
    rewrite_body(closure, |body| generate!(#own let __entered = #context.enter(); #body));
    Expr::Verbatim(generate_at!(span=> { let #context = #inheritance; #closure }))
}

/// The same, and it also drops there what it owns, as a thread's whole job must.
pub(super) fn enter_and_drop(
    closure: &mut ExprClosure,
    inheritance: &TokenStream,
    private: &TokenStream,
) -> Expr {
    let (context, span) = context_variable(closure);
    let own = own(&context, private);
    rewrite_body(closure, |body| {
        generate! {
            #own
            let __entered = #context.enter();
            if true { #body } else { loop {} #[allow(unreachable_code)] #private::consume(__leave); }
        }
    });
    Expr::Verbatim(generate_at!(span=> {
        let (#context, __leave) = (#private::EnterOnDrop(#inheritance), #private::LeaveOnDrop);
        #closure
    }))
}

/// Statements whose value is a closure that calls the variable `__job` under `inheritance`.
///
/// Only a closure that is written where the function's type is known is `Fn` or `FnOnce` just as
/// that is, so this can't be in the runtime.
pub(super) fn caller(
    arity: usize,
    inheritance: &TokenStream,
    private: &TokenStream,
) -> TokenStream {
    let arguments: Vec<Ident> = (0..arity)
        .map(|at| quote::format_ident!("__argument{at}", span = Span::mixed_site()))
        .collect();
    generate! {
        let mut __job = #private::Job::new(#inheritance, __job);
        move |#(#arguments),*| { let __entered = __job.enter(); (__job.call)(#(#arguments),*) }
    }
}
