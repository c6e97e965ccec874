//! Questions about tokens, for code that need not parse.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;

/// Cheaper than `Spanned::span`, which gives the first token's span too on stable compilers.
pub(crate) fn first_span(tokens: &impl ToTokens) -> Span {
    let first = tokens.to_token_stream().into_iter().next();
    first.map_or_else(Span::call_site, |token| token.span())
}

/// Skips the name with which rust-analyzer patches half-typed code, since it deletes whatever has
/// that name's span.
pub(crate) fn last_span(tokens: &impl ToTokens) -> Span {
    let is_written =
        |token: &TokenTree| !matches!(token, TokenTree::Ident(name) if name == "__ra_fixup");
    let last = tokens.to_token_stream().into_iter().filter(is_written).last();
    last.map_or_else(Span::call_site, |token| token.span())
}

pub(crate) fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

pub(crate) fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

/// Every token but the groups' delimiters, in order.
pub(crate) fn flatten(tokens: &impl ToTokens) -> Vec<TokenTree> {
    let mut flat = Vec::new();
    any_token(tokens.to_token_stream(), &mut |token| {
        flat.push(token.clone());
        false
    });
    flat
}

/// Whether any token but a group, at any depth, passes `test`.
pub(crate) fn any_token(tokens: TokenStream, test: &mut impl FnMut(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => any_token(group.stream(), test),
        token => test(&token),
    })
}

pub(crate) fn any_ident(tokens: &impl ToTokens, mut test: impl FnMut(&Ident) -> bool) -> bool {
    any_token(
        tokens.to_token_stream(),
        &mut |token| matches!(token, TokenTree::Ident(ident) if test(ident)),
    )
}

pub(crate) fn mentions(tokens: &impl ToTokens, names: &[&str]) -> bool {
    any_ident(tokens, |ident| names.contains(&ident.to_string().as_str()))
}

/// Whether a procedural macro made `ident` up, so that its span covers other text.
pub(crate) fn is_generated(ident: &Ident) -> bool {
    ident.span().source_text().is_some_and(|text| *ident != text)
}

/// The words of a string literal that may be format arguments: `{name}` and `{:name$}`.
pub(crate) fn format_arguments(literal: &str) -> impl Iterator<Item = &str> {
    literal
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split('}').next())
        .flat_map(|spec| spec.split(|c: char| !c.is_alphanumeric() && c != '_'))
}

/// Whether `tokens` may use the variable `name`, in code or in a format string.
pub(crate) fn mentions_variable(tokens: &impl ToTokens, name: &Ident) -> bool {
    any_token(tokens.to_token_stream(), &mut |token| match token {
        TokenTree::Ident(ident) => ident == name,
        TokenTree::Literal(text) => format_arguments(&text.to_string()).any(|word| name == word),
        _ => false,
    })
}

/// Source text without the spaces that printing puts between tokens. It is for showing and
/// comparing whole, never for taking apart.
pub(crate) fn compact(tokens: &impl ToTokens) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut text = String::new();
    for piece in tokens.to_token_stream().to_string().split_whitespace() {
        if text.ends_with(',') || (text.ends_with(is_word) && piece.starts_with(is_word)) {
            text.push(' ');
        }
        text.push_str(piece);
    }
    text
}
