//! Values whose type is written down: what a function returns, and what a `let` or `as` names.

use syn::visit::Visit;
use syn::{Block, Expr, ExprCall, Stmt, Type, TypeFnPtr};

use super::position::Position;
use super::regions::Kind;
use super::state::{Decider, Now};
use super::statements::Tail;
use crate::carry::decisions::{BodyId, Node, Step, Wrapper};
use crate::syntax::{
    any_ident, is_marked_unbound, is_unbound, may_be_generic, mentions, plain_expr,
};

impl Decider<'_> {
    /// The function's last expression, or the value of a `return`.
    pub(super) fn returned(&mut self, value: Tail) {
        let Some(ty) = self.surroundings.result() else {
            return self.tail(value, Position::default());
        };
        let mut at = self.typed(ty, Position::default());
        at.result.is_returned = true;
        if self.surroundings.may_return_closure() {
            self.within(Kind::Escape, |this| this.tail(value, at));
        } else {
            self.tail(value, at);
        }

        // Every way out of a function that returns `impl Future` must give the same type.
        let (node, is_exempt) = match value {
            Tail::Expr(value) => (Node::of(value), self.needs_no_wrapper(value)),
            Tail::Macro(call) => {
                let node = Node::of_macro(&call.mac);
                (node, call.attrs.iter().any(is_unbound) || self.is_carried(node))
            }
        };
        if self.surroundings.opaque_result().is_some() && !is_exempt {
            self.push_unless_frozen(node, Step::Wrap(Wrapper::Returned));
        }
    }

    pub(super) fn installed(&mut self, value: &Expr) {
        let mut at = Position::default();
        at.result.is_installed = true;
        self.expr(value, at);
    }

    pub(super) fn returned_pin(&mut self, node: Node, call: &ExprCall) {
        let names_the_type = matches!(&*call.func, Expr::Path(it) if it.path.segments.iter().any(|it| !it.arguments.is_none()));
        let is_bare = call.args.len() == 1 && !self.needs_no_wrapper(&call.args[0]);
        if self.wraps_boxes() && is_bare && !names_the_type {
            self.push_unless_frozen(node, Step::Wrap(Wrapper::Pinned));
        }
    }

    /// A wrapped receiver might have another method of the name, so the result is wrapped instead.
    /// That takes a second box, which an async block is spared: it has no methods of its own.
    pub(super) fn returned_boxed(&mut self, node: Node, receiver: &Expr) {
        if self.wraps_boxes() && !self.needs_no_wrapper(receiver) {
            match plain_expr(receiver) {
                Expr::Async(_) => {
                    self.push_unless_frozen(Node::of(receiver), Step::Wrap(Wrapper::Returned))
                }
                _ => self.push_unless_frozen(node, Step::Wrap(Wrapper::Boxed)),
            }
        }
    }

    fn wraps_boxes(&self) -> bool {
        // What an `impl` stands for is not known yet, and would be taken for a `dyn`.
        let output = &self.surroundings.sig.output;
        self.surroundings.may_return_future()
            && (!mentions(output, &["impl"]) || mentions(output, &["dyn"]))
            && self.surroundings.opaque_result().is_none()
    }

    fn needs_no_wrapper(&self, value: &Expr) -> bool {
        let inner = plain_expr(value);
        is_marked_unbound(value)
            || matches!(inner, Expr::Return(_))
            || self.is_carried(Node::of(inner))
    }

    /// An entry's future needs the entry's own policy on top.
    fn is_carried(&self, node: Node) -> bool {
        match self.decisions.steps.get(&node).and_then(|steps| steps.last()) {
            Some(Step::Wrap(Wrapper::Future)) => self.surroundings.entry_policy.is_none(),
            last => matches!(last, Some(Step::Wrap(Wrapper::Stream { has_yield: true }))),
        }
    }

    /// `at`, for a value of the type `ty`.
    pub(super) fn typed(&mut self, ty: &Type, mut at: Position) -> Position {
        struct First(Option<TypeFnPtr>);
        impl Visit<'_> for First {
            fn visit_type_fn_ptr(&mut self, pointer: &TypeFnPtr) {
                self.0.get_or_insert_with(|| pointer.clone());
            }
        }

        let mut first = First(None);
        first.visit_type(ty);
        let is_generic =
            |it: &TypeFnPtr| any_ident(it, |it| may_be_generic(it, self.surroundings.sig));
        if let Some(pointer) =
            first.0.filter(|it| !mentions(ty, &["dyn", "impl"]) && !is_generic(it))
        {
            at.result.pointer = Some(self.pointers.len());
            self.pointers.push(pointer);
        }
        at
    }

    /// For a closure that captures nothing.
    pub(super) fn stays_pointer(&mut self, node: Node, closure: BodyId, at: Position) -> bool {
        if let Some(index) = at.result.pointer.filter(|_| !self.facts[closure].is_inert) {
            self.push(node, Step::Pointer(Box::new(self.pointers[index].clone())));
        }
        at.result.pointer.is_some()
    }

    pub(super) fn inline_const(&mut self, node: Node, block: &Block, at: Position) {
        let first = self.facts.len();
        self.under(Now { is_frozen: true, ..self.now }, |this| this.visit_block(block));
        if self.surroundings.has_proof && self.facts[first..].iter().any(|body| !body.is_inert) {
            let is_closure = matches!(block.stmts.last(), Some(Stmt::Expr(Expr::Closure(_), None)));
            let pointer =
                at.result.pointer.filter(|_| is_closure).map(|it| self.pointers[it].clone());
            self.push_unless_frozen(
                node,
                pointer.map_or(Step::WithholdProof, |it| Step::Pointer(Box::new(it))),
            );
        }
    }
}
