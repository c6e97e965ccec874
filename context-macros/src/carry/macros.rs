//! Macro calls, whose arguments are searched for expressions.

use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, Macro, Stmt, Token};

use super::closures::Site;
use super::results::returns_future;
use super::variables::TRANSPARENT_MACROS;
use super::{Carrier, may_need_carrying};
use crate::syntax::{any_ident, first_span, generate, generate_at, last_name, mentions, regroup};

/// Their arguments are text or patterns, not code that runs here.
const NOT_CODE: &[&str] =
    &["cfg", "concat", "parse_quote", "parse_quote_spanned", "quote", "quote_spanned", "stringify"];

/// They print their argument, so it is rewritten only if it plainly hands work elsewhere.
const PRINTING: &[&str] = &["dbg", "ensure"];

pub(super) const STREAMS: &[&str] = &["stream", "try_stream"];

pub(crate) fn strip_unbound(tokens: TokenStream) -> TokenStream {
    let mut output: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let after_pound =
            matches!(output.last(), Some(TokenTree::Punct(pound)) if pound.as_char() == '#');
        match token {
            TokenTree::Group(group) if after_pound && group.stream().to_string() == "unbound" => {
                drop(output.pop())
            }
            TokenTree::Group(group) => output.push(regroup(&group, strip_unbound(group.stream()))),
            token => output.push(token),
        }
    }
    output.into_iter().collect()
}

/// As in `thread_local!`. Items are not part of the function.
fn declares_items(tokens: TokenStream) -> bool {
    let mut after_quote = false;
    tokens.into_iter().any(|token| {
        let is_keyword = matches!(&token, TokenTree::Ident(word) if !after_quote && ["static", "const", "fn"].iter().any(|item| word == item));
        after_quote = matches!(&token, TokenTree::Punct(punct) if matches!(punct.as_char(), '\'' | '*'));
        is_keyword
    })
}

impl Carrier<'_> {
    pub(super) fn visit_macro_statement(&mut self, statement: &mut Stmt) {
        let Stmt::Macro(call) = statement else { return };
        if self.take_unbound(&mut call.attrs) {
            call.mac.tokens = strip_unbound(call.mac.tokens.clone());
        } else if STREAMS.contains(&last_name(&call.mac.path).as_str()) {
            let mut expr =
                Expr::Macro(syn::ExprMacro { attrs: call.attrs.clone(), mac: call.mac.clone() });
            self.visit_macro_expr(&mut expr);
            *statement = Stmt::Expr(expr, call.semi_token);
        } else {
            self.visit_arguments(&mut call.mac);
        }
    }

    pub(super) fn visit_macro_expr(&mut self, expr: &mut Expr) {
        let Expr::Macro(syn::ExprMacro { attrs, mac }) = expr else { return };
        if !STREAMS.contains(&last_name(&mac.path).as_str()) {
            return self.visit_arguments(mac);
        }
        let mut content = mac.tokens.clone();
        let capture = self.visit_deferred(|this| {
            content = match Block::parse_within.parse2(content.clone()) {
                Ok(mut statements) => {
                    this.visit_statements(&mut statements);
                    quote!(#(#statements)*)
                }
                Err(_) => this.scan(content.clone()),
            };
        });
        mac.tokens = quote!(#capture #content);
        let private = self.private;
        let carried = generate_at!(first_span(&mac.path)=> #(#attrs)* #private::Carried::new(#mac));
        self.replace(expr, carried);
    }

    fn visit_arguments(&mut self, call: &mut Macro) {
        let name = last_name(&call.path);
        let hands_work_elsewhere = || {
            any_ident(&call.tokens, |word| {
                ["async", "spawn", "par_", "unbound"]
                    .iter()
                    .any(|sign| word.to_string().contains(sign))
            })
        };
        let returns_future =
            returns_future(self.surroundings) && mentions(&call.tokens, &["return"]);
        if NOT_CODE.contains(&name.as_str())
            || !(may_need_carrying(call.tokens.clone()) || returns_future)
            || declares_items(call.tokens.clone())
            || (PRINTING.contains(&name.as_str()) && !hands_work_elsewhere())
        {
            return;
        }
        let before = self.changes;
        let may_match_closures =
            !TRANSPARENT_MACROS.contains(&name.as_str()) && !name.contains("spawn");
        let visit = match name.as_str() {
            "in_current_context" => Self::visit_pinned,
            _ if may_match_closures => Self::visit_keeping_shape,
            _ => Self::visit_expr_mut,
        };
        let outer = self.in_unknown_macro;
        self.in_unknown_macro |= may_match_closures;
        let mut rewritten = self.scan_with(call.tokens.clone(), visit);
        self.in_unknown_macro = outer;
        if self.changes == before {
            return;
        }
        // The default message quotes the condition, and must quote the user's.
        let arguments = call
            .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
            .unwrap_or_default();
        if (name == "assert" || name == "debug_assert") && arguments.len() == 1 {
            let comma = (!arguments.trailing_punct()).then(|| generate!(,));
            // Tokens keep the user's spacing only while their stream is not taken apart.
            let condition =
                if comma.is_some() { call.tokens.clone() } else { arguments[0].to_token_stream() };
            rewritten.extend(generate!(#comma "{}", ::core::concat!("assertion failed: ", ::core::stringify!(#condition))));
        }
        call.tokens = rewritten;
    }

    /// The macro gives the closure a capture, and a borrowed one of ours would stop it escaping.
    fn visit_pinned(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Closure(closure) => self.visit_closure_body(closure),
            _ => self.visit_expr_mut(expr),
        }
    }

    /// A macro may match `|$name| $body` and never make a closure of it, so that shape must stay.
    /// A closure that has to own its capture says so with `move`.
    fn visit_keeping_shape(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Closure(closure)
                if closure.capture.is_none()
                    && closure.attrs.is_empty()
                    && closure.asyncness.is_none() =>
            {
                if awaits(&closure.body) {
                    self.visit_expr_mut(&mut closure.body);
                } else {
                    self.bind_closure(closure, &Site::Local.into(), &TokenStream::new());
                }
            }
            _ => self.visit_expr_mut(expr),
        }
    }

    /// Rewrites each stretch of `tokens` that is an expression between separators. That covers
    /// lists, `select!` arms, `json!` values and half-typed code, without knowing their grammars.
    pub(super) fn scan(&mut self, tokens: TokenStream) -> TokenStream {
        self.scan_with(tokens, Self::visit_expr_mut)
    }

    fn scan_with(&mut self, tokens: TokenStream, visit: fn(&mut Self, &mut Expr)) -> TokenStream {
        let scan = |input: ParseStream| {
            let mut output = TokenStream::new();
            let mut may_start = true;
            let mut previous = None;
            while !input.is_empty() {
                if let Some(mut expr) = may_start.then(|| whole_expression(input)).flatten() {
                    visit(self, &mut expr);
                    expr.to_tokens(&mut output);
                    previous = None;
                    continue;
                }
                let token: TokenTree = input.parse()?;
                may_start = separates(&token, previous, may_start);
                previous = match &token {
                    TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint => {
                        Some(punct.as_char())
                    }
                    _ => None,
                };
                output.extend([match &token {
                    TokenTree::Group(group) => {
                        regroup(group, self.scan_with(group.stream(), visit))
                    }
                    _ => token,
                }]);
            }
            Ok(output)
        };
        scan.parse2(tokens.clone()).unwrap_or(tokens)
    }
}

/// Whether `body` suspends the function that it is in, which the body of a closure can't.
pub(super) fn awaits(body: &Expr) -> bool {
    struct Finds(bool);
    impl Visit<'_> for Finds {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Await(_) => self.0 = true,
                Expr::Async(_) | Expr::Closure(_) => {}
                _ => visit::visit_expr(self, expr),
            }
        }

        fn visit_macro(&mut self, call: &Macro) {
            let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
            arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }

    let mut finds = Finds(false);
    finds.visit_expr(body);
    finds.0
}

/// Whether an expression may start after `token`.
fn separates(token: &TokenTree, joined_to: Option<char>, could_start_before: bool) -> bool {
    match token {
        TokenTree::Punct(punct) => match punct.as_char() {
            ',' | ';' => true,
            '>' => joined_to == Some('='),
            '=' => {
                !joined_to.is_some_and(|first| "=!<>.".contains(first))
                    && punct.spacing() == Spacing::Alone
            }
            ':' => joined_to != Some(':') && punct.spacing() == Spacing::Alone,
            // tracing's sigils.
            '?' | '%' => could_start_before,
            _ => false,
        },
        TokenTree::Ident(word) => word == "if" || word == "in",
        TokenTree::Group(group) => group.delimiter() == proc_macro2::Delimiter::Brace,
        TokenTree::Literal(_) => false,
    }
}

fn whole_expression(input: ParseStream) -> Option<Expr> {
    let fork = input.fork();
    let expr: Expr = fork.parse().ok()?;
    // `| A | B =>` is a pattern.
    let ends_arm = fork.peek(Token![=>]) && !matches!(expr, Expr::Closure(_));
    let ends_itself = matches!(
        expr,
        Expr::Block(_)
            | Expr::If(_)
            | Expr::Match(_)
            | Expr::ForLoop(_)
            | Expr::While(_)
            | Expr::Loop(_)
    );
    let is_whole =
        fork.is_empty() || fork.peek(Token![,]) || fork.peek(Token![;]) || ends_arm || ends_itself;
    is_whole.then(|| {
        input.advance_to(&fork);
        expr
    })
}
