//! Blocks, and the variables, macros and imports that they declare.

use quote::quote;
use syn::ext::IdentExt;
use syn::{Block, Expr, Item, Local, Pat, Stmt, UseTree};

use super::position::{Position, Site, Usage};
use super::regions::{self, Chance};
use super::state::{Decider, Now};
use super::variables::Kind;
use crate::syntax::{
    as_variable, is_marked_unbound, is_unbound, mentions, pattern_names, plain_expr,
};

/// What a block ends in, which is its value.
#[derive(Clone, Copy)]
pub(super) enum Tail<'a> {
    Expr(&'a Expr),
    Macro(&'a syn::StmtMacro),
}

impl Decider<'_> {
    pub(super) fn block(&mut self, block: &Block, at: Position) {
        let goes_on = match block.stmts.last() {
            Some(Stmt::Expr(last, _)) => self.goes_on(last),
            Some(Stmt::Macro(last)) if self.may_leave(&last.mac) => Chance::Maybe,
            _ => Chance::Surely,
        };
        self.within(regions::Kind::Block(goes_on), |this| {
            this.statements(&block.stmts, |this, tail| {
                this.tail(tail, Position { entrance: at.entrance, ..at.part() })
            });
        });
    }

    pub(super) fn goes_on(&self, expr: &Expr) -> Chance {
        match expr {
            Expr::Return(_) | Expr::Break(_) => Chance::No,
            Expr::Continue(_) => Chance::Maybe,
            Expr::Macro(call) if self.may_leave(&call.mac) => Chance::Maybe,
            _ => Chance::Surely,
        }
    }

    pub(super) fn tail(&mut self, tail: Tail, at: Position) {
        match tail {
            Tail::Expr(expr) => self.expr(expr, at),
            Tail::Macro(call) => self.macro_call(&call.mac, &call.attrs, Some(at)),
        }
    }

    pub(super) fn statements(&mut self, statements: &[Stmt], tail: impl Fn(&mut Self, Tail)) {
        for statement in statements {
            match statement {
                Stmt::Item(Item::Use(import)) => self.import(&import.tree),
                Stmt::Item(Item::Macro(definition)) => {
                    self.local_macros.extend(definition.ident.as_ref().map(ToString::to_string));
                }
                _ => {}
            }
        }
        for (index, statement) in statements.iter().enumerate() {
            let is_last = index + 1 == statements.len();
            match statement {
                Stmt::Expr(expr, None) if is_last => tail(self, Tail::Expr(expr)),
                Stmt::Macro(call) if is_last && call.semi_token.is_none() => {
                    tail(self, Tail::Macro(call));
                }
                Stmt::Expr(expr, _) => self.expr(expr, Position::default()),
                Stmt::Macro(call) => self.macro_call(&call.mac, &call.attrs, None),
                Stmt::Local(local) => self.local(local),
                Stmt::Item(Item::Macro(definition)) => self.macro_definition(&definition.mac),
                Stmt::Item(_) => {}
            }
        }
    }

    /// Only a new name matters: under its own, a spawner is probed like any other of that name.
    fn import(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(step) => self.import(&step.tree),
            UseTree::Group(all) => all.items.iter().for_each(|it| self.import(it)),
            UseTree::Rename(renamed) => {
                self.renames.insert(renamed.rename.to_string(), renamed.ident.to_string());
            }
            UseTree::Name(_) | UseTree::Glob(_) => {}
        }
    }

    /// Handles `let second = first;`, or a clone, for a closure. Its uses under both names decide.
    fn renames_closure(&mut self, local: &Local) -> bool {
        let (Pat::Ident(second), Some(init)) = (&local.pat, &local.init) else { return false };
        let value = match &*init.expr {
            Expr::MethodCall(call) if call.method == "clone" => &call.receiver,
            other => other,
        };
        let Some(first) = as_variable(value) else { return false };
        let (Some(index), _) = self.variables.resolve(&first.unraw().to_string(), first.span())
        else {
            return false;
        };
        let Kind::Closure { is_mut, .. } = &mut self.variables.all[index].kind else {
            return false;
        };
        *is_mut |= second.mutability.is_some();
        self.expr(value, Position::with(Usage::Renamed));
        self.variables.name(&second.ident, index);
        true
    }

    fn local(&mut self, local: &Local) {
        let (mut kind, is_frozen) = (Kind::Plain, local.attrs.iter().any(is_unbound));
        let now = Now { is_frozen: is_frozen || self.now.is_frozen, ..self.now };
        if local.attrs.is_empty() && self.renames_closure(local) {
            return;
        }
        if let Some(init) = &local.init {
            let at = match &local.pat {
                Pat::Ident(name) if name.by_ref.is_none() => Position::at(Site::Variable),
                Pat::Type(typed) => self.typed(&typed.ty, moved_into(&typed.pat)),
                other => moved_into(other),
            };
            let value = plain_expr(&init.expr);
            let is_carried = !now.is_frozen && !is_marked_unbound(&init.expr);
            if matches!(value, Expr::Closure(_)) && at.site == Site::Variable && is_carried {
                let is_mut = matches!(&local.pat, Pat::Ident(name) if name.mutability.is_some());
                kind = Kind::Closure { id: self.facts.len(), is_mut };
            } else if self.is_parallel_iterator(value) {
                kind = Kind::ParallelIterator;
            }
            self.under(now, |this| this.expr(&init.expr, at));
            init.diverge.iter().for_each(|(_, otherwise)| self.branch(None, otherwise, at.part()));
        }
        let (attrs, pattern) = (&local.attrs, &local.pat);
        let may_be_absent = mentions(&quote!(#(#attrs)* #pattern), &["cfg", "cfg_attr"]);
        for name in pattern_names(&local.pat) {
            self.declare(name, kind, may_be_absent);
        }
    }
}

fn moved_into(pattern: &Pat) -> Position {
    let is_moved = matches!(pattern, Pat::Ident(name) if name.by_ref.is_none());
    Position::with(if is_moved { Usage::Moved } else { Usage::Unknown })
}
