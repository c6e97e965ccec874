//! Closures that are put in a variable, where what follows shows how they must hold a capture.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Local, Pat, Stmt, Token};

use super::calls::{arguments_mut, is_boxing, is_closure};
use super::closures::Site;
use super::pools::{self, Pool};
use super::variables::{Captures, Variables};
use super::{Carrier, chains, may_need_carrying, pattern_names, strip_unbound};
use crate::syntax::{
    as_variable, callee_names, generate, generated_at, mentions_variable, plain_expr,
    plain_expr_mut,
};

impl Carrier<'_> {
    /// Returns the statement that must come before `local`, if it needs one.
    pub(super) fn visit_let(&mut self, local: &mut Local, rest: &mut [Stmt]) -> TokenStream {
        let mut capture = TokenStream::new();
        let is_unbound = self.take_unbound(&mut local.attrs);
        let Some(init) = &mut local.init else { return capture };
        if is_unbound {
            let frozen = strip_unbound(init.expr.to_token_stream());
            self.replace(&mut init.expr, frozen);
            return capture;
        }
        if !self.leave_if_unbound(&mut init.expr) {
            match &local.pat {
                Pat::Type(typed) => self.visit_typed_value(&mut init.expr, &typed.ty),
                Pat::Ident(binding) => {
                    capture = self.bind_named_closure(&mut init.expr, &binding.ident, rest);
                }
                _ => {}
            }
        }
        self.visit_local_init_mut(init);
        capture
    }

    fn bind_named_closure(
        &mut self,
        value: &mut Expr,
        name: &Ident,
        rest: &mut [Stmt],
    ) -> TokenStream {
        // With no type to expect, a boxed closure's kind is inferred as for a bare one.
        let callee = callee_names(value);
        if is_boxing(&callee) {
            let boxed =
                arguments_mut(plain_expr_mut(value)).and_then(|arguments| arguments.first_mut());
            if let Some(closure) = boxed.filter(|boxed| is_closure(boxed)) {
                if !self.leave_if_unbound(closure) {
                    self.bind_closure_in_block(closure, Site::Stored);
                }
            }
        }
        let Expr::Closure(closure) = plain_expr(value) else { return TokenStream::new() };
        let owns =
            closure.capture.is_some() || self.variables.captured_by(closure) == Captures::Nothing;

        let end = statements_in_scope(rest, name);
        let rest = &mut rest[..end];
        let mut uses = Uses {
            name,
            moved: false,
            moves: 0,
            moves_into_finished_chains: 0,
            in_finished_chain: false,
            in_untouched_macro: false,
            copied: false,
            variables: &self.variables,
            pooled: false,
            pool: None,
            spawned: false,
            escapes: false,
        };
        rest.iter().for_each(|statement| uses.visit_stmt(statement));
        uses.escapes |= matches!(rest.last(), Some(Stmt::Expr(tail, None)) if self.returns_closure() && mentions_variable(tail, name));

        let (pool, stays_in_block) = (uses.pool, uses.moves == uses.moves_into_finished_chains);
        let can_own = owns && uses.pooled && !uses.copied;
        let site = match uses {
            Uses { pooled: true, spawned: false, .. } => Site::LocalJob,
            Uses { moves: 0, .. } => Site::Local,
            Uses { copied: true, escapes: true, .. } if owns => {
                rest.iter_mut().for_each(|statement| CloneOnUse(name).visit_stmt_mut(statement));
                if uses.pooled { Site::Job } else { Site::Stored }
            }
            Uses { copied: true, pooled: true, .. } => Site::LocalJob,
            Uses { copied: true, .. } => Site::Local,
            Uses { pooled: true, .. } => Site::Job,
            Uses { spawned: true, .. } => Site::Escaping,
            _ => Site::Stored,
        };
        self.jobs.extend(pool.map(|_| name.to_string()));

        // The body's capture is from before any scope that a macro opens around this statement.
        let (mut placement, mut capture) = (site.on(pool), TokenStream::new());
        if self.in_unknown_macro && matches!(site, Site::Local | Site::LocalJob) {
            if stays_in_block {
                let nearer = format_ident!(
                    "__the_context_{}",
                    self.changes,
                    span = generated_at(name.span())
                );
                let private = self.private;
                capture = generate!(let #nearer = #private::Capture::now(););
                placement.nearer_capture = Some(nearer);
            } else if can_own {
                placement.site = Site::Job;
            }
        }
        let before = self.changes;
        self.bind_closure_in_block(value, placement);
        if self.changes > before { capture } else { TokenStream::new() }
    }

    fn returns_closure(&self) -> bool {
        crate::syntax::mentions(&self.surroundings.sig.output, &["impl", "dyn"])
    }
}

fn binds(pattern: &Pat, name: &Ident) -> bool {
    pattern_names(pattern).contains(name)
}

/// How many of `statements` still see `name`, up to the `let` that shadows it.
fn statements_in_scope(statements: &[Stmt], name: &Ident) -> usize {
    let shadows =
        |statement: &Stmt| matches!(statement, Stmt::Local(local) if binds(&local.pat, name));
    statements.iter().position(shadows).map_or(statements.len(), |index| index + 1)
}

/// Whether `name` is another variable in the body of `expr`. Such an expression is skipped whole:
/// a use that is missed can only be a compile error, but a namesake must never be cloned.
fn rebinds(expr: &Expr, name: &Ident) -> bool {
    match expr {
        Expr::Closure(closure) => closure.inputs.iter().any(|input| binds(input, name)),
        Expr::ForLoop(each) => binds(&each.pat, name),
        Expr::If(syn::ExprIf { cond, .. }) | Expr::While(syn::ExprWhile { cond, .. }) => {
            condition_binds(cond, name)
        }
        _ => false,
    }
}

fn condition_binds(condition: &Expr, name: &Ident) -> bool {
    match condition {
        Expr::Let(test) => binds(&test.pat, name),
        Expr::Binary(chain) => {
            condition_binds(&chain.left, name) || condition_binds(&chain.right, name)
        }
        _ => false,
    }
}

struct Uses<'a> {
    name: &'a Ident,
    /// On the path being followed.
    moved: bool,
    moves: usize,
    /// Into a parallel iterator that is run on the spot, so that the closure goes no further.
    moves_into_finished_chains: usize,
    in_finished_chain: bool,
    in_untouched_macro: bool,
    /// It is used after a move, so it was `Copy`.
    copied: bool,
    variables: &'a Variables,
    /// It is given to a callee that takes jobs.
    pooled: bool,
    pool: Option<Pool>,
    spawned: bool,
    escapes: bool,
}

impl Uses<'_> {
    fn record(&mut self, moves: bool) {
        self.copied |= self.moved;
        self.moved |= moves;
        self.moves += usize::from(moves);
    }

    fn is_it(&self, expr: &Expr) -> bool {
        as_variable(expr) == Some(self.name)
    }

    fn visit_call(&mut self, expr: &Expr) {
        let was_finished = std::mem::take(&mut self.in_finished_chain);
        let Expr::MethodCall(call) = expr else { return visit::visit_expr(self, expr) };
        let is_finished = pools::is_parallel(&call.receiver, self.variables)
            && (was_finished || chains::is_consumer(&call.method.to_string()));
        self.in_finished_chain = is_finished && matches!(*call.receiver, Expr::MethodCall(_));
        self.visit_expr(&call.receiver);
        self.in_finished_chain = false;
        for argument in &call.args {
            self.moves_into_finished_chains += usize::from(is_finished && self.is_it(argument));
            self.visit_expr(argument);
        }
    }

    /// Only one of `branches` runs.
    fn visit_branches<T>(
        &mut self,
        branches: impl Iterator<Item = T>,
        visit: impl Fn(&mut Self, T),
    ) {
        let (before, mut after) = (self.moved, false);
        for branch in branches {
            self.moved = before;
            visit(self, branch);
            after |= self.moved;
        }
        self.moved = after;
    }

    fn record_tokens(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.record_tokens(group.stream()),
                TokenTree::Ident(ident) if ident == self.name => {
                    let is_called = matches!(tokens.get(index + 1), Some(TokenTree::Group(_)));
                    let is_borrowed = index > 0
                        && matches!(&tokens[index - 1], TokenTree::Punct(and) if and.as_char() == '&');
                    let is_in_move = tokens
                        .iter()
                        .any(|token| matches!(token, TokenTree::Ident(word) if word == "move"));
                    self.record(is_in_move || !(is_called || is_borrowed));
                }
                _ => {}
            }
        }
    }
}

pub(super) fn referent(expr: &Expr) -> &Expr {
    match expr {
        Expr::Reference(borrow) => &borrow.expr,
        expr => expr,
    }
}

fn takes_by_move(expr: &Expr) -> bool {
    match expr {
        Expr::Closure(closure) => closure.capture.is_some(),
        Expr::Async(future) => future.capture.is_some(),
        _ => false,
    }
}

impl Visit<'_> for Uses<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            _ if rebinds(expr, self.name) => {}
            _ if self.is_it(expr) => self.record(true),
            _ if takes_by_move(expr) => {
                if mentions_variable(expr, self.name) {
                    self.record(true);
                }
            }
            Expr::Reference(borrow) if self.is_it(&borrow.expr) => self.record(false),
            Expr::Call(call) if self.is_it(&call.func) => {
                call.args.iter().for_each(|argument| self.visit_expr(argument));
                self.record(false);
            }
            Expr::Call(_) | Expr::MethodCall(_) if mentions_variable(expr, self.name) => {
                let callee = callee_names(expr);
                let is_argument = |arguments: &Punctuated<Expr, Token![,]>| {
                    arguments.iter().any(|argument| self.is_it(referent(argument)))
                };
                let takes_it = matches!(expr, Expr::Call(syn::ExprCall { args, .. }) | Expr::MethodCall(syn::ExprMethodCall { args, .. }) if is_argument(args));
                let pool = Pool::of(expr, &callee, self.variables).filter(|_| takes_it);
                // A macro call that is not rewritten makes no offer.
                self.pool = self
                    .pool
                    .max(pool.filter(|pool| pool.takes_jobs() || !self.in_untouched_macro));
                self.pooled |= pool.is_some_and(Pool::takes_jobs);
                self.spawned |= callee.last().is_some_and(|name| name.contains("spawn"));
                self.escapes |= self.spawned || is_boxing(&callee);
                self.visit_call(expr);
            }
            Expr::Call(_) | Expr::MethodCall(_) => {}
            Expr::If(choice) => {
                self.visit_expr(&choice.cond);
                self.visit_branches([true, false].into_iter(), |this, then| {
                    match &choice.else_branch {
                        _ if then => this.visit_block(&choice.then_branch),
                        Some((_, otherwise)) => this.visit_expr(otherwise),
                        None => {}
                    }
                });
            }
            Expr::Match(choice) => {
                self.visit_expr(&choice.expr);
                self.visit_branches(choice.arms.iter(), Self::visit_arm);
            }
            Expr::Return(_) | Expr::Break(_) => {
                visit::visit_expr(self, expr);
                self.moved = false;
            }
            Expr::ForLoop(each) => {
                self.visit_expr(&each.expr);
                (0..2).for_each(|_| self.visit_block(&each.body));
            }
            // These may run again.
            Expr::Loop(_) | Expr::While(_) => (0..2).for_each(|_| visit::visit_expr(self, expr)),
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        if !binds(&arm.pat, self.name) {
            visit::visit_arm(self, arm);
        }
    }

    fn visit_block(&mut self, block: &Block) {
        let end = statements_in_scope(&block.stmts, self.name);
        block.stmts[..end].iter().for_each(|statement| self.visit_stmt(statement));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let outer = self.in_untouched_macro;
        self.in_untouched_macro |= !may_need_carrying(call.tokens.clone());
        match call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            Ok(arguments) => arguments.iter().for_each(|argument| self.visit_expr(argument)),
            Err(_) => self.record_tokens(call.tokens.clone()),
        }
        self.in_untouched_macro = outer;
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

/// Clones a closure wherever it was copied. It owns its capture, so it is no longer `Copy`.
struct CloneOnUse<'a>(&'a Ident);

impl VisitMut for CloneOnUse<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let name = self.0;
        let clone = generate!(::core::clone::Clone::clone(&#name));
        match expr {
            _ if rebinds(expr, name) => {}
            _ if as_variable(expr) == Some(name) => *expr = Expr::Verbatim(clone),
            _ if takes_by_move(expr) && mentions_variable(expr, name) => {
                if let Ok(block) = syn::parse2::<Expr>(generate!({ let #name = #clone; #expr })) {
                    *expr = block;
                }
            }
            Expr::Call(call) if as_variable(&call.func) == Some(name) => {
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            }
            Expr::Reference(borrow) if as_variable(&borrow.expr) == Some(name) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        if let Some(mut arguments) =
            arguments.ok().filter(|_| mentions_variable(&call.tokens, self.0))
        {
            arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            call.tokens = arguments.into_token_stream();
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        if as_variable(&field.expr) == Some(self.0) {
            field.colon_token.get_or_insert_default();
        }
        self.visit_expr_mut(&mut field.expr);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        if !binds(&arm.pat, self.0) {
            visit_mut::visit_arm_mut(self, arm);
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let end = statements_in_scope(&block.stmts, self.0);
        block.stmts[..end].iter_mut().for_each(|statement| self.visit_stmt_mut(statement));
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
