//! Finds the spawns and rayon's calls in a body.

use std::mem;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Local, Macro, Stmt, StmtMacro, Token};

use super::closure::innermost;
use super::names::{self, Arguments};
use super::pieces::{self, Piece};
use super::rayon;
use super::spawn::{Spawn, Surroundings};
use crate::syntax::{
    any_ident, as_variable, callee_names, ends_with, generate, is_marked_unbound, is_unbound,
    last_name, pattern_names,
};

/// `code`, with what it starts inheriting. It is statements or an expression, and may be half typed.
pub(crate) fn inherit(code: TokenStream, surroundings: &Surroundings<'_>) -> TokenStream {
    if !has_sign(&code) {
        return code;
    }
    let mut walk = Walk { surroundings, mode: Mode::Inheriting, parallel: Vec::new(), changes: 0 };
    let mut pieces = pieces::statements(code.clone());
    walk.pieces(&mut pieces);
    if walk.changes == 0 { code } else { quote!(#(#pieces)*) }
}

fn has_sign(code: &TokenStream) -> bool {
    any_ident(code, |word| names::is_sign(&word.to_string()))
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mode {
    Inheriting,
    /// In an initialiser that runs once. rayon's jobs end before it does, so they still inherit.
    RunOnce,
    Unbound,
}

struct Walk<'a> {
    surroundings: &'a Surroundings<'a>,
    mode: Mode,
    /// The variables that hold a parallel iterator.
    parallel: Vec<Ident>,
    changes: usize,
}

impl Walk<'_> {
    fn within<R>(&mut self, mode: Mode, applies: bool, work: impl FnOnce(&mut Self) -> R) -> R {
        let inner = if applies && mode > self.mode { mode } else { self.mode };
        let outer = mem::replace(&mut self.mode, inner);
        let result = work(self);
        self.mode = outer;
        result
    }

    fn pieces(&mut self, pieces: &mut [Piece]) {
        for piece in pieces {
            match piece {
                Piece::Statements(all) => all.iter_mut().for_each(|it| self.visit_stmt_mut(it)),
                Piece::Expr(expr) => self.visit_expr_mut(expr),
                Piece::Group(_, inner) => self.pieces(inner),
                Piece::Token(_) | Piece::Item(_) => {}
            }
        }
    }

    /// Returns whether `expr` is a parallel iterator.
    fn expr(&mut self, expr: &mut Expr) -> bool {
        self.within(Mode::Unbound, is_marked_unbound(expr), |this| match expr {
            Expr::MethodCall(_) => this.method_call(expr),
            Expr::Call(_) => this.call(expr),
            Expr::Paren(paren) => {
                this.visit_attributes_mut(&mut paren.attrs);
                this.expr(&mut paren.expr)
            }
            Expr::Block(block) => {
                this.visit_attributes_mut(&mut block.attrs);
                this.block(&mut block.block)
            }
            Expr::If(choice) => {
                this.visit_attributes_mut(&mut choice.attrs);
                let first = this.nested(|this| {
                    this.expr(&mut choice.cond);
                    this.block(&mut choice.then_branch)
                });
                first | choice.else_branch.as_mut().is_some_and(|(_, other)| this.expr(other))
            }
            Expr::Match(choice) => {
                this.visit_attributes_mut(&mut choice.attrs);
                this.expr(&mut choice.expr);
                let arms = choice.arms.iter_mut().map(|arm| {
                    this.nested(|this| {
                        this.visit_attributes_mut(&mut arm.attrs);
                        this.visit_pat_mut(&mut arm.pat);
                        this.expr(&mut arm.body)
                    })
                });
                arms.fold(false, |any, arm| any | arm)
            }
            Expr::Closure(_) | Expr::ForLoop(_) | Expr::While(_) => {
                this.nested(|this| visit_mut::visit_expr_mut(this, expr));
                false
            }
            _ => {
                visit_mut::visit_expr_mut(this, expr);
                as_variable(expr).is_some_and(|name| this.parallel.contains(name))
            }
        })
    }

    /// For code whose variables end with it.
    fn nested<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.parallel.clone();
        let result = work(self);
        self.parallel = outer;
        result
    }

    /// Returns whether the block's value is a parallel iterator.
    fn block(&mut self, block: &mut Block) -> bool {
        self.nested(|this| {
            block.stmts.iter_mut().fold(false, |_, statement| match statement {
                Stmt::Expr(value, None) => this.expr(value),
                other => {
                    this.visit_stmt_mut(other);
                    false
                }
            })
        })
    }

    /// Visits the arguments of a call, and returns those that may change, with their positions.
    fn arguments<'e>(
        &mut self,
        path: &[String],
        all: &'e mut Punctuated<Expr, Token![,]>,
    ) -> Vec<(usize, &'e mut Expr)> {
        let runs_once = names::RUN_ONCE.iter().any(|end| ends_with(path, end));
        let mut open = Vec::new();
        for (position, argument) in all.iter_mut().enumerate() {
            let is_marked = is_marked_unbound(argument) || is_marked_unbound(innermost(argument));
            self.within(Mode::RunOnce, runs_once, |this| this.expr(argument));
            open.extend((!is_marked && self.mode != Mode::Unbound).then_some((position, argument)));
        }
        open
    }

    fn call(&mut self, expr: &mut Expr) -> bool {
        let path = callee_names(expr);
        let Expr::Call(call) = expr else { return false };
        self.visit_attributes_mut(&mut call.attrs);
        self.visit_expr_mut(&mut call.func);
        let count = call.args.len();
        let arguments = self.arguments(&path, &mut call.args);

        let name = path.last().map_or("", String::as_str);
        let is_rayons = path.len() > 1 && names::RAYON.contains(&&*path[0]);
        let private = self.surroundings.private;
        if let Some(known) = names::pool_function(name).filter(|it| is_rayons && it.len() == count)
        {
            let inheritance = generate!(#private::Inheritance::for_rayon());
            self.spawn(&path, known[0].unwrap_or(0), count, arguments, inheritance);
        } else if name.starts_with(names::SPAWN) {
            self.spawn(&path, 0, count, arguments, generate!(#private::Inheritance::now()));
        } else if is_rayons && path[1] == "iter" {
            self.give_to_rayon(arguments, &[]);
            return true;
        }
        false
    }

    fn method_call(&mut self, expr: &mut Expr) -> bool {
        let Expr::MethodCall(call) = expr else { return false };
        self.visit_attributes_mut(&mut call.attrs);
        let is_parallel = self.expr(&mut call.receiver);
        let (name, count) = (&*call.method.to_string(), call.args.len());
        let owner =
            if as_variable(&call.receiver).is_some_and(|it| it == "self") { "Self" } else { "_" };
        let (path, private) = ([owner.to_owned(), name.to_owned()], self.surroundings.private);
        let mut arguments = self.arguments(&path, &mut call.args);

        if names::PARALLEL_SOURCES.contains(&name) {
            self.give_to_rayon(arguments, &[]);
            return true;
        }
        let in_chain =
            || names::adapter(name).or_else(|| names::consumer(name)).filter(|_| is_parallel);
        if let Some(known) = names::parallel_sort(name).or_else(in_chain) {
            if known.len() == count {
                self.give_to_rayon(arguments, known);
            }
            return names::adapter(name).is_some();
        }

        let of_pool = names::pool_function(name).filter(|known| known.len() == count);
        let before = self.changes;
        if name.starts_with(names::SPAWN) {
            let is_function =
                |it: &mut Expr| matches!(innermost(it), Expr::Closure(_) | Expr::Path(_));
            if of_pool.is_none() || !arguments.iter_mut().all(|(_, it)| is_function(it)) {
                self.spawn(&path, 0, count, arguments, generate!(#private::Inheritance::now()));
                return false;
            }
            let is_named = arguments.iter().any(|(_, it)| as_variable(it).is_some());
            self.spawn(&path, 0, count, arguments, generate!(__receiver.kind().for_spawn()));
            if let (true, Some(job)) = (is_named && self.changes != before, call.args.first_mut()) {
                rayon::inherit_if_scope(job);
            }
        } else if let Some(&[Some(arity), ..]) = of_pool {
            for (_, argument) in arguments {
                self.changes += usize::from(rayon::inherit_if_pool(argument, arity, private));
            }
        }
        if self.changes != before {
            rayon::ask_receiver(expr, private);
        }
        is_parallel
    }

    /// A job of this callee is known to take `arity` parameters.
    fn spawn(
        &mut self,
        path: &[String],
        arity: usize,
        count: usize,
        arguments: Vec<(usize, &mut Expr)>,
        inheritance: TokenStream,
    ) {
        let name = path.last().map_or("", String::as_str);
        if self.mode == Mode::RunOnce && name.starts_with(names::SPAWN) {
            return;
        }
        let is_only_argument = count == 1;
        let may_take_one = arity == 1 || (is_only_argument && names::SCOPED_SPAWNS.contains(&name));
        let spawn = Spawn {
            surroundings: self.surroundings,
            path,
            is_only_argument,
            may_take_one,
            inheritance,
        };
        for (_, argument) in arguments {
            self.changes += usize::from(spawn.inherit(argument));
        }
    }

    fn give_to_rayon(&mut self, arguments: Vec<(usize, &mut Expr)>, known: Arguments) {
        for (position, argument) in arguments {
            // An argument that is known to be a value stays as it is, even if it is a closure.
            if let arity @ (None | Some(Some(_))) = known.get(position) {
                rayon::inherit(argument, arity.copied().flatten(), self.surroundings.private);
                self.changes += 1;
            }
        }
    }
}

impl VisitMut for Walk<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expr(expr);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.block(block);
    }

    fn visit_expr_let_mut(&mut self, test: &mut syn::ExprLet) {
        self.visit_expr_mut(&mut test.expr);
        self.visit_pat_mut(&mut test.pat);
    }

    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        let count = attributes.len();
        attributes.retain(|attribute| !is_unbound(attribute));
        self.changes += count - attributes.len();
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        self.parallel.retain(|name| *name != binding.ident);
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        self.within(Mode::Unbound, local.attrs.iter().any(is_unbound), |this| {
            this.visit_attributes_mut(&mut local.attrs);
            let is_parallel = local.init.as_mut().is_some_and(|init| {
                init.diverge.iter_mut().for_each(|(_, other)| this.visit_expr_mut(other));
                this.expr(&mut init.expr)
            });
            this.visit_pat_mut(&mut local.pat);
            if is_parallel {
                this.parallel.extend(pattern_names(&local.pat));
            }
        });
    }

    fn visit_stmt_macro_mut(&mut self, call: &mut StmtMacro) {
        let is_marked = call.attrs.iter().any(is_unbound);
        self.within(Mode::Unbound, is_marked, |this| visit_mut::visit_stmt_macro_mut(this, call));
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let name = last_name(&call.path);
        let may_change =
            has_sign(&call.tokens) || any_ident(&call.tokens, |it| self.parallel.contains(it));
        if names::NOT_CODE.contains(&&*name) || !may_change {
            return;
        }
        let (before, mut pieces) = (self.changes, pieces::scan(call.tokens.clone()));
        self.pieces(&mut pieces);
        if self.changes == before {
            return;
        }
        let quoting = names::QUOTING.iter().find(|(known, _)| *known == name);
        call.tokens = match (quoting, &pieces[..]) {
            (Some((_, message)), [condition] | [condition, Piece::Token(_)]) => {
                let mut written: Vec<TokenTree> = call.tokens.clone().into_iter().collect();
                written.truncate(written.len() + 1 - pieces.len());
                generate!(#condition, #message, ::core::stringify!(#(#written)*))
            }
            _ => quote!(#(#pieces)*),
        };
    }
}
