//! `in_current_context!(closure)`

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, ExprClosure, Pat, ReturnType, Token};

use super::closure::{own, rewrite_body};
use crate::syntax::{
    braces, first_span, generate, generated_at, last_span, plain_expr_mut, return_hint, split_crate,
};

pub(crate) fn bind_closure(input: TokenStream) -> TokenStream {
    let (private, argument) = split_crate(input);
    let one_expression =
        |input: ParseStream| Ok((input.parse()?, input.parse::<Option<Token![,]>>()?).0);
    let mut expr = one_expression.parse2(argument.clone());
    let Ok(Expr::Closure(closure)) = expr.as_mut().map(plain_expr_mut) else {
        let message = "expected a closure: write `in_current_context!(|x| function(x))`, or for a future or stream, `.in_current_context()`";
        return syn::Error::new(first_span(&argument), message).into_compile_error();
    };

    // The compiler names this variable when it finds that the closure can be called only once.
    let context =
        Ident::new("context_unless_the_closure_is_move", generated_at(first_span(closure)));
    let own = closure.capture.is_none().then(|| own(&context, &private));
    let end = last_span(&closure.body);
    if closure.asyncness.is_some() {
        let hint = matches!(closure.output, ReturnType::Type(..))
            .then(|| return_hint(&closure.output, &private));
        let arguments = rebind_arguments(closure, &private);
        rewrite_body(closure, |body| {
            let block = braces(end, generate!(; { #hint #arguments #body }));
            generate!(#own #context.bind(async #block).await)
        });
    } else {
        // In a closure of its own, so that a `return` passes the probe too.
        let bar = &closure.inputs_begin;
        let bars = quote::quote!(#bar #bar);
        rewrite_body(closure, |body| {
            let block = braces(end, generate!(; #body));
            generate!(#own let __entered = #private::enter_snapshot(&#context); #private::bound_result!(#bars #block))
        });
    }
    generate!({ let #context = #private::Snapshot::current(); #closure })
}

/// Binds an async closure's arguments again inside its block, as the compiler does it, so that all
/// of each is dropped after the body, and in the same order.
fn rebind_arguments(closure: &mut ExprClosure, private: &TokenStream) -> TokenStream {
    let rebind = |(index, input): (usize, &mut Pat)| {
        let pattern = if let Pat::Type(typed) = input { &mut *typed.pat } else { input };
        let name = format_ident!("__argument{index}", span = Span::mixed_site());
        match std::mem::replace(pattern, Pat::Verbatim(name.to_token_stream())) {
            Pat::Ident(plain) if plain.by_ref.is_none() && plain.subpat.is_none() => {
                generate!(let #plain = #private::identity(#name);)
            }
            pattern => generate!(let mut #name = #name; let #pattern = #name;),
        }
    };
    closure.inputs.iter_mut().enumerate().map(rebind).collect()
}
