//! Closures that take their capture as an argument, so that they stay `Copy`.
//!
//! The user's closure is never cloned. Each use moves, copies or borrows it as before, and adds the
//! capture, which is kept in a variable beside it.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{Expr, ExprClosure, Pat};

use super::code::consume;
use super::state::{Rewriter, numbered};
use crate::carry::decisions::{Body, BodyId, Hold, Joining};
use crate::syntax::generate;

impl Rewriter<'_> {
    pub(super) fn separate(&mut self, id: BodyId, closure: &mut ExprClosure) {
        let (private, capture) = (&self.surroundings.private, numbered("__capture", id));
        let types = closure.inputs.iter().map(|input| match input {
            Pat::Type(typed) => Some((*typed.ty).clone()),
            _ => None,
        });
        self.signatures.insert(id, (closure.asyncness, types.collect()));
        closure.inputs.insert(0, Pat::Verbatim(generate!(#capture: &#private::Capture)));
        let joined =
            self.forward(id, generate!(move), &generate!(__closure), generate!(&__capture));
        let variable = self.variable(id, self.bodies[id].parent);
        let name = &self.bodies[id].name;
        self.after_let = generate! {
            let #variable = #private::Separate::new(&#name, #private::Capture::now(), |mut __closure, __capture| #joined);
        };
    }

    /// A closure with the user's parameters, which calls `callee`.
    fn forward(
        &self,
        id: BodyId,
        keyword: TokenStream,
        callee: &impl ToTokens,
        capture: TokenStream,
    ) -> TokenStream {
        let (asyncness, types) = &self.signatures[&id];
        let names: Vec<Ident> = (0..types.len()).map(|index| numbered("__input", index)).collect();
        let types = types.iter().map(|ty| ty.as_ref().map(|ty| generate!(: #ty)));
        let wait = asyncness.map(|_| generate!(.await));
        generate!(#asyncness #keyword |#(#names #types),*| #callee(#capture, #(#names),*) #wait)
    }

    /// The variable that has the capture of `closure` within `body`.
    fn variable(&self, closure: BodyId, mut body: BodyId) -> Ident {
        while body != self.bodies[closure].parent && !has_own_variable(&self.bodies[body]) {
            body = self.bodies[body].parent;
        }
        numbered(&format!("__context_of_closure_{closure}"), body)
    }

    pub(super) fn use_separate(
        &mut self,
        closure: BodyId,
        from: BodyId,
        how: Joining,
        expr: &mut Expr,
    ) -> Option<TokenStream> {
        let variable = self.variable(closure, from);
        self.edits += 1;
        let capture = generate!(#variable.capture());
        match (how, expr) {
            (Joining::Called, Expr::Call(call)) => {
                call.args.insert(0, Expr::Verbatim(capture));
                None
            }
            (Joining::Lent(number), Expr::Reference(borrow)) => {
                let lent = self.forward(closure, generate!(), &generate!((#borrow)), capture);
                let (loan, mutability) = (numbered("__loan", number), borrow.mutability);
                Some(generate!({ #loan = #lent; &#mutability #loan }))
            }
            (Joining::Copied, copied) => Some(generate!(#variable.join(*&#copied))),
            (_, passed) => Some(generate!(#variable.join(#passed))),
        }
    }

    /// Gives a body the captures of the closures that it uses. Returns the statements before it,
    /// those that make it own what they declare, and those that open it.
    pub(super) fn inherit_separate(&self, id: BodyId) -> (TokenStream, TokenStream, TokenStream) {
        let (private, body) = (&self.surroundings.private, &self.bodies[id]);
        let (mut before, mut owned, mut prelude) =
            <(TokenStream, TokenStream, TokenStream)>::default();
        for (&closure, &joins) in body.inherits.iter().filter(|_| has_own_variable(body)) {
            let (outer, inner) = (self.variable(closure, body.parent), self.variable(closure, id));
            let hold = body.carry.map(|carry| carry.hold);
            if hold == Some(Hold::Separate) && body.parent == self.bodies[closure].parent {
                // It must stay `Copy` itself, and is given a capture from the same place.
                let capture = numbered("__capture", id);
                // A joiner's type has the closure's in it twice, which would multiply at each level.
                let joiner = if joins { generate!(#outer.joiner()) } else { generate!(()) };
                before.extend(generate!(let #inner = #joiner;));
                prelude.extend(
                    generate!(let #inner = #private::Separate::from_parts(#capture, #inner);),
                );
            } else if matches!(hold, Some(Hold::Borrow | Hold::BorrowNearer)) {
                before.extend(generate!(let #inner = &#outer;));
            } else {
                before.extend(generate!(let #inner = #private::Separate::clone(&#outer);));
                owned.extend((!body.is_move).then(|| consume(&inner, private)));
            }
        }
        (before, owned, prelude)
    }
}

/// Any other body borrows its parent's variable.
fn has_own_variable(body: &Body) -> bool {
    body.is_move || body.may_outlive
}
