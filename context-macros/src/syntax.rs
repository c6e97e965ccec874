//! Small questions about syntax that several stages ask.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Expr, GenericArgument, Path, PathArguments, Type};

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

pub(crate) fn last_name(path: &Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

pub(crate) fn path_names(path: &Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

pub(crate) fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|segment| segment.ident == name)
}

pub(crate) fn cfg_attributes(attributes: &[Attribute]) -> Vec<&Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect()
}

pub(crate) fn starts_uppercase(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether an item nested in the function could not use `name`. An impl's parameters are out of
/// sight, so any single capital counts.
pub(crate) fn may_be_generic(name: &Ident, sig: &syn::Signature) -> bool {
    let text = name.to_string();
    text == "Self"
        || text == "_"
        || (text.len() == 1 && starts_uppercase(&text))
        || sig.generics.type_params().any(|param| param.ident == *name)
        || sig.generics.lifetimes().any(|param| param.lifetime.ident == *name)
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

/// Whether `tokens` have a `&` or a lifetime other than `'static`.
pub(crate) fn has_borrow(tokens: &impl ToTokens) -> bool {
    compact(tokens).replace("&'static", "").replace("'static", "").contains(['&', '\''])
}

/// Splits the `$crate; rest` that the runtime's own macros pass on, and gives the hidden module.
pub(crate) fn split_crate(input: TokenStream) -> (TokenStream, TokenStream) {
    let mut tokens = input.into_iter();
    let is_separator =
        |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ';');
    let krate: TokenStream = tokens.by_ref().take_while(|token| !is_separator(token)).collect();
    (generate!(#krate::__private), tokens.collect())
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

pub(crate) fn replace_idents(
    tokens: TokenStream,
    replace: &impl Fn(&Ident) -> Option<TokenStream>,
) -> TokenStream {
    let replace_one = |token: TokenTree| match &token {
        TokenTree::Ident(ident) => replace(ident).unwrap_or_else(|| token.into()),
        TokenTree::Group(group) => {
            let mut replaced =
                Group::new(group.delimiter(), replace_idents(group.stream(), replace));
            replaced.set_span(group.span());
            replaced.into_token_stream()
        }
        _ => token.into(),
    };
    tokens.into_iter().map(replace_one).collect()
}

/// Looks through parentheses, and the invisible groups that `macro_rules!` adds.
pub(crate) fn plain_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => plain_type(&group.elem),
        Type::Paren(paren) => plain_type(&paren.elem),
        ty => ty,
    }
}

pub(crate) fn plain_expr(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => plain_expr(&group.expr),
        Expr::Paren(paren) => plain_expr(&paren.expr),
        expr => expr,
    }
}

pub(crate) fn plain_expr_mut(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Group(group) => plain_expr_mut(&mut group.expr),
        Expr::Paren(paren) => plain_expr_mut(&mut paren.expr),
        expr => expr,
    }
}

pub(crate) fn as_variable(expr: &Expr) -> Option<&Ident> {
    match plain_expr(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The path of the function that `expr` calls, as names.
pub(crate) fn callee_names(expr: &Expr) -> Vec<String> {
    match plain_expr(expr) {
        Expr::Call(call) => match plain_expr(&call.func) {
            Expr::Path(function) => path_names(&function.path),
            _ => Vec::new(),
        },
        Expr::MethodCall(call) => vec![call.method.to_string()],
        _ => Vec::new(),
    }
}

pub(crate) fn ends_with(names: &[String], suffix: &[&str]) -> bool {
    names.len() >= suffix.len() && names[names.len() - suffix.len()..] == *suffix
}

/// Splits `Wrapper<T>` into its name and `T`.
pub(crate) fn wrapped_type(ty: &Type) -> Option<(&Ident, &Type)> {
    let Type::Path(path) = plain_type(ty) else { return None };
    let segment = path.path.segments.last()?;
    let PathArguments::AngleBracketed(generics) = &segment.arguments else { return None };
    match generics.args.first() {
        Some(GenericArgument::Type(inner)) if generics.args.len() == 1 => {
            Some((&segment.ident, inner))
        }
        _ => None,
    }
}

/// Source text without the spaces that printing puts between tokens.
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

/// Independent mistakes, reported together.
#[derive(Default)]
pub(crate) struct Errors(Option<syn::Error>);

impl Errors {
    pub(crate) fn push(&mut self, error: syn::Error) {
        match &mut self.0 {
            Some(first) => first.combine(error),
            None => self.0 = Some(error),
        }
    }

    pub(crate) fn at(&mut self, tokens: impl ToTokens, message: impl std::fmt::Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    pub(crate) fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn into_tokens(self) -> TokenStream {
        self.0.map(syn::Error::into_compile_error).unwrap_or_default()
    }
}
