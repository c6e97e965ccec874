//! `in_current_context!(closure)`

use proc_macro2::{Ident, TokenStream};
use syn::Expr;

use super::code::{consume, prepend_to_body, wrap_async_body};
use crate::syntax::{first_span, generate, generated_at, last_span, plain_expr_mut, split_crate};

pub(crate) fn pin_closure(input: TokenStream) -> TokenStream {
    let (private, argument) = split_crate(input);
    let mut expr = syn::parse::Parser::parse2(
        |input: syn::parse::ParseStream| {
            Ok((input.parse()?, input.parse::<Option<syn::Token![,]>>()?).0)
        },
        argument.clone(),
    );
    let Ok(Expr::Closure(closure)) = expr.as_mut().map(plain_expr_mut) else {
        let message = "expected a closure: write `in_current_context!(|x| function(x))`, or for a future or stream, `.in_current_context()`";
        return syn::Error::new(first_span(&argument), message).into_compile_error();
    };

    // The compiler names this variable when it finds that the closure can be called only once.
    let pinned =
        Ident::new("context_unless_the_closure_is_move", generated_at(first_span(closure)));
    let end = last_span(&closure.body);
    let consume = closure.capture.is_none().then(|| consume(&pinned, &private));
    if closure.asyncness.is_some() {
        wrap_async_body(
            closure,
            end,
            TokenStream::new(),
            &private,
            |body| generate!({ #consume #private::pin_future(&#pinned, async #body).await }),
        );
    } else {
        prepend_to_body(closure, end, generate!(#consume let __restored = #pinned.enter_job();));
    }
    generate!({ let #pinned = #private::JobCapture::now(); #closure })
}
