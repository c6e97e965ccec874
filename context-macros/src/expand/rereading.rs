//! `#[context]` parameters in the async block that a plain function returns.
//!
//! A parameter is a borrow that ends with the call. So such a block reads it again when it starts,
//! just as the `async fn` that it stands for would.

use proc_macro2::{Ident, TokenStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt};

use super::prelude::Prelude;
use crate::parse::item::Body;
use crate::parse::parameters::ContextParam;
use crate::plan::Plan;
use crate::syntax::{callee_names, generate, mentions, mentions_variable, plain_expr_mut, prepend};

/// Returns the body, in which each returned async block reads its parameters again. Also returns
/// statements that keep the function's own parameters from being reported as unused.
pub(super) fn in_returned_blocks(
    body: &Body,
    plan: &Plan,
    prelude: &Prelude<'_>,
) -> (Body, TokenStream) {
    let mut body = body.clone();
    let may_have_one = !plan.params.is_empty() && mentions(&body.content, &["async"]);
    let Some(mut statements) = may_have_one.then(|| body.statements()).flatten() else {
        return (body, TokenStream::new());
    };
    let names = plan.params.iter().flat_map(ContextParam::names).collect();
    let mut reader = Reader { prelude, names, reread: Vec::new() };
    statements.iter_mut().for_each(|statement| reader.visit_stmt_mut(statement));
    reader.tail(&mut statements);

    let reread = reader.reread;
    if !reread.is_empty() {
        body.content = quote::quote!(#(#statements)*);
    }
    (body, generate!(#(let _ = &#reread;)*))
}

struct Reader<'a> {
    prelude: &'a Prelude<'a>,
    /// The parameters that no variable has shadowed so far.
    names: Vec<Ident>,
    reread: Vec<Ident>,
}

impl Reader<'_> {
    fn tail(&mut self, statements: &mut [Stmt]) {
        if let Some(Stmt::Expr(value, None)) = statements.last_mut() {
            self.returned(value);
        }
    }

    fn returned(&mut self, value: &mut Expr) {
        let callee = callee_names(value).pop().unwrap_or_default();
        let only_holds = matches!(&*callee, "pin" | "boxed" | "boxed_local" | "Some" | "Ok");
        match plain_expr_mut(value) {
            Expr::Async(future) => self.read_in(&mut future.block),
            Expr::Block(inner) => self.tail(&mut inner.block.stmts),
            Expr::Match(choice) => {
                choice.arms.iter_mut().for_each(|arm| self.returned(&mut arm.body))
            }
            Expr::If(choice) => {
                self.tail(&mut choice.then_branch.stmts);
                choice.else_branch.iter_mut().for_each(|(_, other)| self.returned(other));
            }
            Expr::Call(call) if only_holds => call.args.iter_mut().for_each(|it| self.returned(it)),
            Expr::MethodCall(call) if only_holds => self.returned(&mut call.receiver),
            _ => {}
        }
    }

    fn read_in(&mut self, block: &mut Block) {
        let used: Vec<Ident> =
            self.names.iter().filter(|name| mentions_variable(block, name)).cloned().collect();
        prepend(block, self.prelude.read_again(|name| used.contains(name)));
        self.reread.extend(used);
    }
}

impl VisitMut for Reader<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        self.names.retain(|name| *name != binding.ident);
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Closure(_) | Expr::Async(_) => {}
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => {
                self.visit_expr_mut(value);
                self.returned(value);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
