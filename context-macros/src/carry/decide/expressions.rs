//! The walk over expressions, which tells each one its position.

use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Pat};

use super::position::{Position, Site, Usage};
use super::regions::Kind;
use super::state::{Decider, Mention, Now};
use super::statements::Tail;
use crate::carry::decisions::{FUNCTION, Node};
use crate::syntax::{as_variable, flatten, is_marked_unbound};

impl Decider<'_> {
    pub(super) fn expr(&mut self, expr: &Expr, at: Position) {
        if !self.now.is_frozen && is_marked_unbound(expr) {
            return self.under(Now { is_frozen: true, ..self.now }, |this| this.expr(expr, at));
        }
        let (node, unknown) = (Node::of(expr), Position::with(Usage::Unknown));
        match expr {
            Expr::Path(_) => self.variable(expr, at),
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.expr(expr, at);
            }
            Expr::Closure(closure) => self.closure(node, closure, at),
            Expr::Async(future) => self.async_block(node, future, at),
            Expr::Await(awaited) => {
                self.facts[self.now.body].awaits += 1;
                self.expr(&awaited.base, Position::at(Site::Called));
            }
            Expr::Call(call) => self.call(expr, call, at),
            Expr::MethodCall(_) => self.method_chain(expr, at, false),
            Expr::Macro(call) => self.macro_call(&call.mac, &[], Some(at)),
            Expr::Const(constant) => self.inline_const(node, &constant.block, at),
            Expr::Return(syn::ExprReturn { expr: Some(value), .. })
                if self.now.body == FUNCTION =>
            {
                self.returned(Tail::Expr(value));
            }

            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.block(block, at),
            Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                elems.iter().for_each(|element| self.expr(element, at.part()));
            }
            Expr::Struct(literal) => {
                let mut part = Position::default();
                part.result.is_installed = at.result.is_installed;
                literal.fields.iter().for_each(|field| self.expr(&field.expr, part));
                literal.rest.iter().for_each(|rest| self.expr(rest, unknown));
            }
            Expr::Reference(borrow) => {
                let usage = Usage::Lent(node);
                self.expr(&borrow.expr, Position { usage, entrance: at.entrance, ..at.part() });
            }
            Expr::Cast(cast) => {
                let at = self.typed(&cast.ty, Position::with(Usage::Read));
                self.expr(&cast.expr, at);
            }
            Expr::Field(field) if at.usage.may_consume() => self.expr(&field.base, unknown),
            Expr::Field(field) => self.expr(&field.base, Position::with(Usage::Read)),
            Expr::Binary(syn::ExprBinary { left, right, .. })
            | Expr::Index(syn::ExprIndex { expr: left, index: right, .. }) => {
                self.operands(&[left, right]);
            }
            Expr::Unary(syn::ExprUnary { expr, .. })
            | Expr::RawAddr(syn::ExprRawAddr { expr, .. }) => self.operands(&[expr]),
            Expr::Assign(assign) => {
                self.expr(&assign.left, Position::with(Usage::Read));
                let is_discarded = matches!(*assign.left, Expr::Infer(_));
                self.expr(&assign.right, if is_discarded { unknown } else { Position::default() });
            }
            Expr::Repeat(repeat) => self.expr(&repeat.expr, unknown),
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) if self.now.in_macro => {
                self.word(&text.token().into(), Mention::Word, Usage::Read);
            }
            Expr::Verbatim(tokens) => {
                flatten(tokens).iter().for_each(|it| self.word(it, Mention::Value, Usage::Unknown))
            }
            _ => self.control_flow(expr, at),
        }
    }

    fn control_flow(&mut self, expr: &Expr, at: Position) {
        match expr {
            Expr::Let(test) => {
                self.expr(&test.expr, Position::with(Usage::Unknown));
                self.bind(&test.pat);
            }
            Expr::If(choice) => {
                let count = self.variables.count_in_scope();
                self.visit_expr(&choice.cond);
                let now =
                    Now { region: self.regions.add(self.now.region, Kind::Choice), ..self.now };
                self.under(now, |this| this.block(&choice.then_branch, at));
                self.variables.end_scope(count);
                if let Some((_, otherwise)) = &choice.else_branch {
                    self.under(now, |this| this.branch(None, otherwise, at));
                }
            }
            Expr::Match(choice) => {
                self.expr(&choice.expr, Position::with(Usage::Unknown));
                self.within(Kind::Choice, |this| {
                    choice.arms.iter().for_each(|arm| this.branch(Some(&arm.pat), &arm.body, at));
                });
            }
            Expr::ForLoop(each) => {
                match &*each.expr {
                    Expr::MethodCall(call) if call.attrs.is_empty() => {
                        self.method_chain(&each.expr, Position::default(), true);
                    }
                    other => self.visit_expr(other),
                }
                self.within(Kind::Loop, |this| {
                    this.bind(&each.pat);
                    this.visit_block(&each.body);
                });
            }
            Expr::Loop(_) | Expr::While(_) => {
                self.within(Kind::Loop, |this| visit::visit_expr(this, expr));
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    pub(super) fn branch(&mut self, pattern: Option<&Pat>, body: &Expr, at: Position) {
        self.within(Kind::Block(self.goes_on(body)), |this| {
            if let Some(pattern) = pattern {
                this.bind(pattern);
                // For its guard.
                this.visit_pat(pattern);
            }
            this.expr(body, at.part());
        });
    }

    fn operands(&mut self, operands: &[&Expr]) {
        self.facts[self.now.body].has_operator = true;
        operands.iter().for_each(|operand| self.expr(operand, Position::with(Usage::Read)));
    }

    fn variable(&mut self, expr: &Expr, at: Position) {
        let Some(name) = as_variable(expr) else { return };
        let is_callee = matches!(at.usage, Usage::Called(_));
        let mention = if is_callee { Mention::Word } else { Mention::Value };
        self.mention((&name.unraw().to_string(), name.span()), mention, Some(Node::of(expr)), at);
    }
}

/// For the expressions that do nothing special with their parts.
impl Visit<'_> for Decider<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.expr(expr, Position::default());
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.block(block, Position::default());
    }

    // These are evaluated at compile time, or not at all.
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
    fn visit_type(&mut self, _: &syn::Type) {}
}
