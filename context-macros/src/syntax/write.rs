//! Pieces of generated code that several stages write.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{ReturnType, Type};

use super::tokens::{flatten, is_punct, is_word};
use super::tree::plain_type;

/// Like `quote!`, with hygienic locals, this crate's edition, and no lints.
macro_rules! generate {
    ($($tokens:tt)*) => {
        quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*)
    };
}

/// Like `generate!`, with errors in the code pointing at `span`.
macro_rules! generate_at {
    ($span:expr=> $($tokens:tt)*) => {
        quote::quote_spanned!($crate::syntax::generated_at($span)=> $($tokens)*)
    };
}
pub(crate) use {generate, generate_at};

pub(crate) fn generated_at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// Braces with the user's span, so that their edition's rules, errors and coverage apply.
pub(crate) fn braces(span: Span, content: TokenStream) -> TokenStream {
    let mut group = Group::new(Delimiter::Brace, content);
    group.set_span(span);
    group.into_token_stream()
}

/// `(A, (B, tail))`
pub(crate) fn type_list(types: &[impl ToTokens], tail: TokenStream) -> TokenStream {
    types.iter().rev().fold(tail, |rest, ty| generate!((#ty, #rest)))
}

pub(crate) fn output_type(output: &ReturnType, private: &TokenStream) -> TokenStream {
    match output {
        ReturnType::Default => generate!(()),
        ReturnType::Type(_, ty) if matches!(plain_type(ty), Type::Never(_)) => {
            generate!(#private::Never)
        }
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    }
}

/// Gives an async block its return type before the body is checked, so that coercions happen and
/// errors point at the user's expression.
pub(crate) fn return_hint(output: &ReturnType, private: &TokenStream) -> TokenStream {
    let ty = inferred_output(output, private);
    let never =
        matches!(output, ReturnType::Type(_, ty) if matches!(plain_type(ty), Type::Never(_)));
    let allow =
        never.then(|| generate!(#[allow(unreachable_code, clippy::diverging_sub_expression)]));
    generate!(#allow if false { return #private::unreachable::<#ty>(); })
}

/// The return type, with `_` for each `impl Trait`.
pub(crate) fn inferred_output(output: &ReturnType, private: &TokenStream) -> TokenStream {
    struct InferImplTrait;
    impl VisitMut for InferImplTrait {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::ImplTrait(_) => *ty = Type::Verbatim(generate!(_)),
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    let mut output = output.clone();
    InferImplTrait.visit_return_type_mut(&mut output);
    output_type(&output, private)
}

pub(crate) fn replace_idents(
    tokens: TokenStream,
    replace: &impl Fn(&Ident) -> Option<TokenStream>,
) -> TokenStream {
    let replace_one = |token: TokenTree| match &token {
        TokenTree::Ident(ident) => replace(ident).unwrap_or_else(|| token.into()),
        TokenTree::Group(group) => regroup(group, replace_idents(group.stream(), replace)).into(),
        _ => token.into(),
    };
    tokens.into_iter().map(replace_one).collect()
}

/// `original` with other content.
pub(crate) fn regroup(original: &Group, content: TokenStream) -> TokenTree {
    let mut group = Group::new(original.delimiter(), content);
    group.set_span(original.span());
    group.into()
}

/// Splits the `$crate; rest` that the runtime's own macros pass on, and gives the hidden module.
pub(crate) fn split_crate(input: TokenStream) -> (TokenStream, TokenStream) {
    let mut tokens = input.into_iter();
    let is_separator =
        |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ';');
    let krate: TokenStream = tokens.by_ref().take_while(|token| !is_separator(token)).collect();
    (generate!(#krate::__private), tokens.collect())
}

/// Removes every `#[unbound]`.
pub(crate) fn strip_unbound(tokens: TokenStream) -> TokenStream {
    let mut output: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = token else {
            output.push(token);
            continue;
        };
        let is_marker = output.last().is_some_and(|last| is_punct(last, '#'))
            && matches!(&flatten(&group)[..], [word] if is_word(word, "unbound"));
        if is_marker {
            output.pop();
        } else {
            output.push(regroup(&group, strip_unbound(group.stream())));
        }
    }
    output.into_iter().collect()
}

/// Puts `prelude` before a block's statements, in a block that drops their temporaries first.
pub(crate) fn prepend(block: &mut syn::Block, prelude: TokenStream) {
    if !prelude.is_empty() {
        let statements = &block.stmts;
        let user = braces(block.brace_token.span.join(), generate!(; #(#statements)*));
        let both = syn::Expr::Verbatim(generate!(; { #prelude #user }));
        block.stmts = vec![syn::Stmt::Expr(both, None)];
    }
}
