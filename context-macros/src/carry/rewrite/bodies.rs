//! Gives a closure a capture and a first statement that restores it, and opens any body with the
//! statements that the code in it needs.

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;
use syn::{Expr, ExprClosure, ReturnType};

use super::code::{consume, prepend, prepend_to_body, wrap_async_body};
use super::state::{Rewriter, numbered};
use crate::carry::decisions::{BodyId, Carry, Hold, Pool, Source};
use crate::syntax::{generate, generate_at, generated_at};

impl Rewriter<'_> {
    pub(super) fn body(&mut self, id: BodyId, expr: &mut Expr) -> Option<TokenStream> {
        let body = &self.bodies[id];
        let (mut before, owned, mut prelude) = self.inherit_separate(id);
        let read = self.surroundings.read_params.filter(|_| !body.rereads.is_empty());
        prelude.extend(read.map(|read| read(&body.rereads)));
        prelude.extend(self.shared_variables(id));
        if before.is_empty() && prelude.is_empty() && body.carry.is_none() {
            return None;
        }

        self.edits += 1;
        let span = start_of(expr);
        match (&mut *expr, body.carry) {
            (Expr::Closure(closure), Some(carry)) => {
                before.extend(self.carry(id, closure, carry, owned, prelude));
            }
            (Expr::Closure(closure), None) => {
                prepend_to_body(closure, body.end.unwrap_or(span), generate!(#owned #prelude))
            }
            (Expr::Async(future), _) => prepend(&mut future.block, generate!(#owned #prelude)),
            (Expr::Macro(syn::ExprMacro { mac, .. }), _) => {
                mac.tokens = [prelude, mac.tokens.clone()].into_iter().collect();
            }
            _ => {}
        }
        match body.host {
            _ if before.is_empty() => {}
            Some(host) => self.host(host, before),
            None if matches!(expr, Expr::Closure(_)) => {
                return Some(generate_at!(span=> { #before #expr }));
            }
            None => return Some(self.after(&before, expr)),
        }
        None
    }

    /// Returns the statement that must run before the closure, if it needs one.
    fn carry(
        &mut self,
        id: BodyId,
        closure: &mut ExprClosure,
        Carry { hold, entrance, source, becomes_plain }: Carry,
        mut owned: TokenStream,
        prelude: TokenStream,
    ) -> Option<TokenStream> {
        let (private, span) = (&self.surroundings.private, closure_start(closure));
        let end = self.bodies[id].end.unwrap_or(span);
        // The compiler names this variable when it finds that the closure is no `fn` pointer.
        let own = format_ident!("context_unless_marked_unbound_{id}", span = generated_at(span));
        let lender = match hold {
            Hold::BorrowNearer => numbered("__the_context", id),
            _ => self.shared_name(span),
        };
        let capture = match (entrance.pool, source) {
            (Some(_), Source::Thread) => self.capture_for_job(),
            _ => self.capture(source),
        };
        if hold == Hold::BorrowNearer {
            self.before_let = generate!(let #lender = #private::Capture::now(););
        }
        let (name, before) = match hold {
            Hold::Move | Hold::Consume => (&own, Some(generate!(let #own = #capture;))),
            Hold::Separate => (&numbered("__capture", id), None),
            _ if closure.capture.is_none() => (&lender, None),
            _ => (&own, Some(generate_at!(span=> let #own = &#lender;))),
        };
        match hold {
            Hold::Move => drop(closure.capture.get_or_insert(syn::Token![move](span))),
            Hold::Consume => owned.extend(consume(name, private)),
            _ => {}
        }

        let capture = generate!(#private::Capture::for_call(&#name));
        if becomes_plain {
            wrap_async_body(
                closure,
                end,
                prelude,
                private,
                |body| generate!({ #private::Carried::under(#capture, async move #body) }),
            );
            (closure.asyncness, closure.output) = (None, ReturnType::Default);
        } else if closure.asyncness.is_some() {
            // A guard can't be held across an `.await`, so the body becomes a carried future.
            wrap_async_body(
                closure,
                end,
                prelude,
                private,
                |body| generate!({ #owned #private::Carried::under(#capture, async #body).await }),
            );
        } else {
            let method = match entrance.pool {
                None => "enter",
                Some(Pool::NamedLikeRayon) => "enter_pooled",
                Some(Pool::NamedLikeSpawn) => "enter_spawned",
                Some(Pool::Certain) => "enter_job",
            };
            let enter = enter(name, method, entrance.is_spawned, span, private);
            prepend_to_body(closure, end, generate!(#owned #enter #prelude));
        }
        if hold == Hold::Separate {
            self.separate(id, closure);
        }
        before
    }
}

/// The statements with which a closure switches to `capture`.
pub(super) fn enter(
    capture: &Ident,
    method: &str,
    is_spawned: bool,
    span: Span,
    private: &TokenStream,
) -> TokenStream {
    let method = Ident::new(method, generated_at(span));
    let scope = is_spawned.then(|| {
        generate! {
            let __scope = #private::pin!(#private::PlainEntry::new(#private::Inheriting));
            __scope.open();
        }
    });
    generate_at!(span=> let __restored = #capture.#method(); #scope)
}

fn closure_start(closure: &ExprClosure) -> Span {
    let keyword = closure.asyncness.map(|it| it.span).or(closure.capture.map(|it| it.span));
    keyword.unwrap_or(closure.inputs_begin.span)
}

/// The span of the first token, without printing all of a long chain.
pub(super) fn start_of(mut expr: &Expr) -> Span {
    while let Expr::MethodCall(call) = expr {
        expr = &call.receiver;
    }
    match expr {
        Expr::Closure(closure) => closure_start(closure),
        other => crate::syntax::first_span(other),
    }
}
