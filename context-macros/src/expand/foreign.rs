//! Async functions that another macro has already turned into plain ones.
//!
//! The context belongs to the future inside. Around the whole function it would end before an
//! `#[async_trait]` method ran, and would cover every task of a `#[tokio::main]` runtime.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprAsync, Pat, Signature, Stmt};

use super::future::{in_async_block, wrap};
use super::handed;
use super::prelude::{Prelude, after_prelude};
use crate::carry::{self, Role};
use crate::names::RUNS_TEST_BLOCK;
use crate::parse::item::{Body, is_from_async_trait};
use crate::plan::Plan;
use crate::plan::handed::HandedParam;
use crate::syntax::{as_variable, braces, mentions, replace_idents, return_hint};

pub(super) fn rewrite_inner_future(
    sig: &Signature,
    body: &Body,
    plan: &Plan,
) -> Option<TokenStream> {
    if sig.asyncness.is_some() {
        return None;
    }
    let is_async_trait = is_from_async_trait(sig);
    let may_be_main = sig.inputs.is_empty() && mentions(&body.content, &["block_on"]);
    // Around the whole of a test that sqlx blocks on, an `init` could not await.
    let mut inits = plan.entry.iter().flat_map(|entry| &entry.inits);
    let awaits_in_test = inits.any(|init| mentions(&init.expr, &["await"]))
        && mentions(&body.content, &[RUNS_TEST_BLOCK]);
    if !is_async_trait && !may_be_main && !awaits_in_test {
        return None;
    }
    let mut statements = Block::parse_within.parse2(body.content.clone()).ok()?;
    let slot = if is_async_trait || awaits_in_test {
        future_in_last_call(&mut statements)
    } else {
        blocked_on_future(&mut statements)
    }?;
    let Expr::Async(future) = slot else { return None };

    let span = future.async_token.span;
    let future = if is_async_trait {
        let mut method =
            AsyncTraitMethod { sig, plan, undeclared: plan.handed.iter().collect(), found: false };
        method.visit_block_mut(&mut future.block);
        method.found.then(|| future.to_token_stream())?
    } else {
        let ExprAsync { async_token, capture, block, .. } = &*future;
        let body = as_body(block);
        let block = braces(
            body.span,
            in_async_block(sig, &body, plan, return_hint(&sig.output, &plan.private)),
        );
        quote!(#async_token #capture #block)
    };
    *slot = Expr::Verbatim(wrap(future, plan, span));
    let at_call = handed::at_call(sig, plan);
    Some(quote!(#at_call #(#statements)*))
}

fn as_body(block: &Block) -> Body {
    let statements = &block.stmts;
    Body {
        span: block.brace_token.span.join(),
        inner_attrs: Vec::new(),
        content: quote!(#(#statements)*),
    }
}

/// `Box::pin(async move { .. })`, or sqlx's `test_block_on(async { .. })`.
fn future_in_last_call(statements: &mut [Stmt]) -> Option<&mut Expr> {
    match statements.last_mut()? {
        Stmt::Expr(Expr::Call(call), None) => call.args.first_mut(),
        _ => None,
    }
}

/// tokio's `let body = async { .. }; ..`, or actix's `<System>::new().block_on(async { .. })`.
fn blocked_on_future(statements: &mut [Stmt]) -> Option<&mut Expr> {
    match statements {
        [Stmt::Local(first), .., Stmt::Expr(Expr::Block(last), _)] => {
            let is_body = matches!(&first.pat, Pat::Ident(name) if name.ident == "body");
            let is_tokio = is_body && !last.attrs.is_empty() && mentions(last, &["enable_all"]);
            first.init.as_mut().filter(|_| is_tokio).map(|init| &mut *init.expr)
        }
        [Stmt::Expr(Expr::MethodCall(call), None)] => {
            let is_actix = call.method == "block_on" && mentions(&call.receiver, &["System"]);
            call.args.first_mut().filter(|_| is_actix)
        }
        _ => None,
    }
}

/// Finds the user's block, which follows the statements that rebind the arguments.
struct AsyncTraitMethod<'a> {
    sig: &'a Signature,
    plan: &'a Plan,
    undeclared: Vec<&'a HandedParam>,
    found: bool,
}

impl AsyncTraitMethod<'_> {
    fn rewrite(&self, block: &Block) -> TokenStream {
        let body = as_body(block);
        let prelude = Prelude::new(self.plan, self.sig);
        let carried = carry::body(body.content.clone(), &prelude.surroundings(Role::InnerFuture));
        let prelude = prelude.statements();
        let references = self.undeclared.iter().map(|param| param.declare(&param.name));
        let prelude = quote!(#(#references)* #prelude);
        let renamed_self = |ident: &Ident| {
            (ident == "self").then(|| Ident::new("__self", ident.span()).into_token_stream())
        };
        braces(body.span, after_prelude(replace_idents(prelude, &renamed_self), carried, &body))
    }

    /// Takes the place of `let name = name;`, which a reference does not get.
    fn declare_if_handed(&mut self, statement: &mut Stmt) {
        let Stmt::Local(syn::Local { pat, init: Some(init), .. }) = statement else { return };
        let Some(argument) = as_variable(&init.expr) else { return };
        if let Some(index) = self.undeclared.iter().position(|it| it.name == *argument) {
            let declared = self.undeclared.remove(index).declare_as(pat, argument);
            *statement = Stmt::Item(syn::Item::Verbatim(declared));
        }
    }

    fn rebinds_context_param(&self, statement: &Stmt) -> bool {
        let Stmt::Local(syn::Local { init: Some(init), .. }) = statement else { return false };
        as_variable(&init.expr)
            .is_some_and(|name| self.plan.params.iter().any(|param| param.names().contains(name)))
    }
}

impl VisitMut for AsyncTraitMethod<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        if !self.found {
            block.stmts.retain(|statement| !self.rebinds_context_param(statement));
            block.stmts.iter_mut().for_each(|statement| self.declare_if_handed(statement));
            visit_mut::visit_block_mut(self, block);
        }
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let holds_result =
            matches!(&local.pat, Pat::Type(typed) if mentions(&typed.pat, &["__ret", "_"]));
        match local.init.as_mut().map(|init| &mut *init.expr) {
            Some(Expr::Block(user)) if holds_result && !self.found => {
                let (attrs, content) = (&user.attrs, self.rewrite(&user.block));
                let rewritten =
                    braces(user.block.brace_token.span.join(), quote!(#(#attrs)* #content));
                let rewritten = if attrs.is_empty() { content } else { rewritten };
                local
                    .init
                    .iter_mut()
                    .for_each(|init| *init.expr = Expr::Verbatim(rewritten.clone()));
                self.found = true;
            }
            _ => visit_mut::visit_local_mut(self, local),
        }
    }
}
