//! Methods that `#[async_trait]` has already turned into plain ones.
//!
//! The context belongs to the future inside. Around the whole method it would end before that ran.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Pat, Stmt};

use super::runtimes::{FindFuture, future_in_last_call};
use crate::parse::item::Body;
use crate::plan::Plan;
use crate::syntax::{as_variable, braces, mentions, replace_idents};

pub(crate) const FIND_FUTURE: FindFuture = future_in_last_call;

/// Adapts code that names `self` to the inside of the method's future.
pub(crate) fn rename_self(code: TokenStream) -> TokenStream {
    replace_idents(code, &|ident: &Ident| {
        (ident == "self").then(|| Ident::new("__self", ident.span()).into_token_stream())
    })
}

/// Replaces the user's block inside the method's future. Returns whether there was one.
pub(crate) fn rewrite_body(
    future: &mut Block,
    plan: &Plan,
    rewrite: &dyn Fn(&Body) -> TokenStream,
) -> bool {
    let mut method = Method { plan, rewrite, found: false };
    method.visit_block_mut(future);
    method.found
}

/// Finds the user's block, which follows the statements that rebind the arguments.
struct Method<'a> {
    plan: &'a Plan,
    rewrite: &'a dyn Fn(&Body) -> TokenStream,
    found: bool,
}

impl Method<'_> {
    fn rebinds_context_param(&self, statement: &Stmt) -> bool {
        let Stmt::Local(syn::Local { init: Some(init), .. }) = statement else { return false };
        as_variable(&init.expr)
            .is_some_and(|name| self.plan.params.iter().any(|param| param.names().contains(name)))
    }
}

impl VisitMut for Method<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        if !self.found {
            block.stmts.retain(|statement| !self.rebinds_context_param(statement));
            visit_mut::visit_block_mut(self, block);
        }
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let holds_result =
            matches!(&local.pat, Pat::Type(typed) if mentions(&typed.pat, &["__ret", "_"]));
        match local.init.as_mut().map(|init| &mut *init.expr) {
            Some(Expr::Block(user)) if holds_result && !self.found => {
                let (attrs, body) = (&user.attrs, Body::of(&user.block));
                let content = braces(body.span, (self.rewrite)(&body));
                let rewritten = braces(body.span, quote!(#(#attrs)* #content));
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
