//! Finds the code in tokens whose grammar is unknown: a macro's arguments, or a half-typed body.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Block, Expr, Ident, Stmt, Token};

use crate::syntax::{is_punct, is_word, regroup};

pub(super) enum Piece {
    Statements(Vec<Stmt>),
    Expr(Box<Expr>),
    Group(Group, Vec<Piece>),
    Token(TokenTree),
    /// As in `thread_local!`. An item is no part of the function.
    Item(TokenStream),
}

pub(super) fn statements(tokens: TokenStream) -> Vec<Piece> {
    let parsed = Block::parse_within.parse2(tokens.clone());
    parsed.map_or_else(|_| scan(tokens), |statements| vec![Piece::Statements(statements)])
}

/// Finds each stretch that is an expression between separators. That covers lists, `select!` arms
/// and `json!` values, without knowing their grammars.
pub(super) fn scan(tokens: TokenStream) -> Vec<Piece> {
    let scan_all = |input: ParseStream| {
        let (mut pieces, mut may_start) = (Vec::new(), true);
        while !input.is_empty() {
            if let Some(expr) = may_start.then(|| whole_expression(input)).flatten() {
                pieces.push(Piece::Expr(Box::new(expr)));
            } else if starts_item(input, pieces.last()) {
                pieces.push(Piece::Item(item(input)?));
            } else {
                let token = input.parse()?;
                may_start = separates(&token, pieces.last(), may_start);
                pieces.push(match token {
                    TokenTree::Group(group) => Piece::Group(group.clone(), scan(group.stream())),
                    token => Piece::Token(token),
                });
            }
        }
        Ok(pieces)
    };
    scan_all.parse2(tokens.clone()).unwrap_or_else(|_| vec![Piece::Item(tokens)])
}

/// Not at `'static` or `*const`, nor at a `const` block or a `fn` pointer.
fn starts_item(input: ParseStream, previous: Option<&Piece>) -> bool {
    let is_in_type =
        matches!(previous, Some(Piece::Token(it)) if is_punct(it, '\'') || is_punct(it, '*'));
    let has_name = input.peek2(Ident) || input.peek2(Token![ref]) || input.peek2(Token![mut]);
    (input.peek(Token![static]) || input.peek(Token![const]) || input.peek(Token![fn]))
        && has_name
        && !is_in_type
}

fn item(input: ParseStream) -> syn::Result<TokenStream> {
    let (is_function, mut tokens) = (input.peek(Token![fn]), Vec::<TokenTree>::new());
    while !input.is_empty() && !input.peek(Token![;]) {
        tokens.push(input.parse()?);
        if is_function && tokens.last().is_some_and(is_braced) {
            break;
        }
    }
    Ok(tokens.into_iter().collect())
}

fn is_braced(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// Whether an expression may start after `token`.
fn separates(token: &TokenTree, previous: Option<&Piece>, could_start_before: bool) -> bool {
    let TokenTree::Punct(punct) = token else {
        return is_word(token, "if") || is_word(token, "in") || is_braced(token);
    };
    let follows = |firsts: &str| matches!(previous, Some(Piece::Token(TokenTree::Punct(it))) if it.spacing() == Spacing::Joint && firsts.contains(it.as_char()));
    match punct.as_char() {
        ',' | ';' => true,
        '>' => follows("="),
        '=' => !follows("=!<>.") && punct.spacing() == Spacing::Alone,
        ':' => !follows(":") && punct.spacing() == Spacing::Alone,
        // tracing's sigils.
        '?' | '%' => could_start_before,
        _ => false,
    }
}

fn whole_expression(input: ParseStream) -> Option<Expr> {
    let fork = input.fork();
    let expr: Expr = fork.parse().ok()?;
    let is_separated = fork.is_empty() || fork.peek(Token![,]) || fork.peek(Token![;]);
    let is_whole = match &expr {
        Expr::Block(_) | Expr::If(_) | Expr::Match(_) => true,
        Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => true,
        _ => is_separated || fork.peek(Token![=>]),
    };
    is_whole.then(|| input.advance_to(&fork)).map(|()| expr)
}

impl ToTokens for Piece {
    fn to_tokens(&self, output: &mut TokenStream) {
        match self {
            Self::Statements(all) => all.iter().for_each(|it| it.to_tokens(output)),
            Self::Expr(expr) => expr.to_tokens(output),
            Self::Group(group, all) => regroup(group, quote::quote!(#(#all)*)).to_tokens(output),
            Self::Token(token) => token.to_tokens(output),
            Self::Item(tokens) => tokens.to_tokens(output),
        }
    }
}
