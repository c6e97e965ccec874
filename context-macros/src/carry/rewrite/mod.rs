//! Carries out the decisions, from the innermost expression outwards. It decides nothing.

mod bodies;
mod code;
mod pinned;
mod separate;
mod state;
mod values;

use std::mem;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{AttrStyle, Attribute, Expr, Macro, Stmt};

pub(crate) use self::pinned::pin_closure;
use self::state::Rewriter;
use super::decisions::{Decisions, FUNCTION, Node, Step};
use super::pieces::Piece;
use super::surroundings::Surroundings;
use crate::syntax::{attributes_mut, cfg_attributes, generate, is_unbound};

#[derive(Default)]
pub(crate) struct Rewritten {
    /// Declares what the code shares, such as the capture that closures borrow.
    pub(crate) variables: TokenStream,
    pub(crate) code: TokenStream,
    pub(crate) rereads_params: bool,
    /// The variable that must hold an `InitCapture`, if the code uses one.
    pub(crate) init_capture: Option<Ident>,
}

/// `None` if there was nothing to change.
pub(super) fn rewrite(
    code: &mut [Piece],
    mut decisions: Decisions,
    surroundings: &Surroundings,
) -> Option<Rewritten> {
    let bodies = mem::take(&mut decisions.bodies);
    let mut rewriter = Rewriter::new(surroundings, &bodies, decisions);
    rewriter.pieces(code);
    (rewriter.edits > 0).then(|| Rewritten {
        variables: rewriter.shared_variables(FUNCTION),
        code: quote!(#(#code)*),
        rereads_params: bodies.iter().any(|body| !body.rereads.is_empty()),
        init_capture: rewriter.init_capture,
    })
}

impl Rewriter<'_> {
    fn pieces(&mut self, all: &mut [Piece]) {
        for piece in all {
            match piece {
                Piece::Statements(all) => all.iter_mut().for_each(|it| self.visit_stmt_mut(it)),
                Piece::Expr(expr) => self.visit_expr_mut(expr),
                Piece::Group(_, inner) => self.pieces(inner),
                Piece::Token(_) | Piece::Item(_) => {}
            }
        }
    }

    fn apply(&mut self, node: Node, expr: &mut Expr) {
        let Some(steps) = self.steps.remove(&node) else { return };
        // An expression's outer attributes must stay on the outside of whatever wraps it.
        let all = attributes_mut(expr).map(mem::take).unwrap_or_default();
        let (outer, inner): (Vec<_>, _) =
            all.into_iter().partition(|it| matches!(it.style, AttrStyle::Outer));
        attributes_mut(expr).into_iter().for_each(|attributes| attributes.clone_from(&inner));
        for step in steps {
            let replacement = match step {
                Step::Body(body) => self.body(body, expr),
                Step::Host => self.hosted.remove(&node).map(|before| self.after(&before, expr)),
                Step::Offer { to_any_scope } => Some(self.offer(to_any_scope, expr)),
                Step::Wrap(wrapper) => Some(self.wrap(wrapper, expr)),
                Step::Source { chain, is_iterator, host } => {
                    self.source(chain, is_iterator, host, expr)
                }
                Step::Use { closure, from, how } => self.use_separate(closure, from, how, expr),
                Step::Pointer(pointer) => Some(values::pointer(&pointer, expr)),
                Step::WithholdProof => Some(self.withhold_proof(expr)),
                Step::Quote(_) => None,
            };
            if let Some(tokens) = replacement {
                self.edits += 1;
                *expr = Expr::Verbatim(tokens);
            }
        }
        match attributes_mut(expr) {
            Some(attributes) => drop(attributes.splice(..0, outer)),
            None if outer.is_empty() => {}
            None => *expr = Expr::Verbatim(quote!(#(#outer)* #expr)),
        }
    }
}

impl VisitMut for Rewriter<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let node = Node::of(expr);
        visit_mut::visit_expr_mut(self, expr);
        self.apply(node, expr);
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        visit_mut::visit_stmt_mut(self, statement);
        match statement {
            Stmt::Local(local) if !(self.before_let.is_empty() && self.after_let.is_empty()) => {
                let (before, after) =
                    (mem::take(&mut self.before_let), mem::take(&mut self.after_let));
                let cfgs = cfg_attributes(&local.attrs).into_iter().filter(|_| !before.is_empty());
                *statement =
                    Stmt::Item(syn::Item::Verbatim(quote!(#(#cfgs)* #before #local #after)));
            }
            Stmt::Macro(call) => {
                let (node, edits) = (Node::of_macro(&call.mac), self.edits);
                let mut expr = Expr::Macro(syn::ExprMacro {
                    attrs: call.attrs.clone(),
                    mac: call.mac.clone(),
                });
                self.apply(node, &mut expr);
                if self.edits > edits {
                    *statement = Stmt::Expr(expr, call.semi_token);
                }
            }
            _ => {}
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let (node, edits) = (Node::of_macro(call), self.edits);
        let Some(mut arguments) = self.arguments.remove(&node) else { return };
        // Tokens keep the user's spacing only while their stream is not taken apart.
        let condition = match &arguments[..] {
            [condition, _comma] => condition.to_token_stream(),
            _ => call.tokens.clone(),
        };
        self.pieces(&mut arguments);
        if self.edits > edits {
            // Literals alone, so that the panic's payload is still a `&str`.
            call.tokens = match (&arguments[..], self.steps.get(&node).and_then(|all| all.first()))
            {
                ([rewritten, ..], Some(Step::Quote(message))) => {
                    generate!(#rewritten, #message, ::core::stringify!(#condition))
                }
                _ => quote!(#(#arguments)*),
            };
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        visit_mut::visit_field_value_mut(self, field);
        if matches!(field.expr, Expr::Verbatim(_)) {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        self.edits += attributes.iter().filter(|attribute| is_unbound(attribute)).count();
        attributes.retain(|attribute| !is_unbound(attribute));
    }

    // Its own attribute, if it has one, deals with it.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
