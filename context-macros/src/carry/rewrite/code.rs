//! Ways to add statements to a closure or block without changing what it captures and drops.

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::{Block, Expr, ExprClosure, Pat, ReturnType, Stmt};

use super::state::numbered;
use crate::syntax::{braces, generate, generated_at, return_hint};

/// Makes a closure or block own `capture`, in code that never runs.
pub(super) fn consume(capture: &Ident, private: &TokenStream) -> TokenStream {
    generate!(#[allow(unreachable_code)] if false { loop {} #private::consume(#capture); })
}

/// Puts `prelude` before a block's statements, in a block that drops their temporaries first.
pub(super) fn prepend(block: &mut Block, prelude: TokenStream) {
    if !prelude.is_empty() {
        let statements = &block.stmts;
        let user = braces(block.brace_token.span.join(), generate!(; #(#statements)*));
        block.stmts = vec![Stmt::Expr(Expr::Verbatim(generate!(; { #prelude #user })), None)];
    }
}

/// It ends where the user's body did, since the edition of a closure's span decides what it captures.
fn block_expr(end: Span, content: TokenStream) -> Expr {
    let stmts = vec![Stmt::Expr(Expr::Verbatim(content), None)];
    let block = Block { brace_token: syn::token::Brace(end), stmts };
    Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block })
}

/// Leaves the body a block.
pub(super) fn prepend_to_body(closure: &mut ExprClosure, end: Span, prelude: TokenStream) {
    match &mut *closure.body {
        Expr::Block(body) if body.label.is_none() && body.attrs.is_empty() => {
            prepend(&mut body.block, prelude);
        }
        body => {
            // Neither the user's parentheses nor our braces may look unnecessary.
            if let Expr::Paren(paren) = body {
                paren.paren_token = syn::token::Paren(generated_at(paren.paren_token.span.join()));
            }
            *body = block_expr(end, generate!(; { #prelude #body }));
        }
    }
}

/// Moves an async closure's body into a block, which `wrap` makes the new body of.
///
/// The arguments are bound inside that block as the compiler does it, so that all of each is
/// dropped after the body, and in the same order.
pub(super) fn wrap_async_body(
    closure: &mut ExprClosure,
    end: Span,
    prelude: TokenStream,
    private: &TokenStream,
    wrap: impl FnOnce(&Expr) -> TokenStream,
) {
    let hint = matches!(closure.output, ReturnType::Type(..))
        .then(|| return_hint(&closure.output, private));
    let rebind = |(index, input): (usize, &mut Pat)| {
        let pattern = if let Pat::Type(typed) = input { &mut *typed.pat } else { input };
        let name = numbered("__argument", index);
        match std::mem::replace(pattern, Pat::Verbatim(name.to_token_stream())) {
            Pat::Ident(plain) if plain.by_ref.is_none() && plain.subpat.is_none() => {
                generate!(let #plain = #private::identity(#name);)
            }
            pattern => generate!(let mut #name = #name; let #pattern = #name;),
        }
    };
    let arguments: TokenStream = closure.inputs.iter_mut().enumerate().map(rebind).collect();
    prepend_to_body(closure, end, generate!(#hint #arguments #prelude));
    *closure.body = block_expr(end, wrap(&closure.body));
}
