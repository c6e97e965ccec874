//! Gives a closure a capture, and a first statement that restores it.
//!
//! Owning the capture lets a closure escape, but costs it `Copy`. Borrowing does the opposite. The
//! choice only decides what compiles: a closure that compiles runs under the right context.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprClosure, Pat, ReturnType};

use super::pools::Pool;
use super::variables::Captures;
use super::{Carrier, prepend, take_outer};
use crate::syntax::return_hint;
use crate::syntax::{
    first_span, generate, generate_at, generated_at, last_span, mentions, plain_expr_mut,
    starts_uppercase,
};

/// Where a closure is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site {
    /// Given to a callee that is known to take any `Fn`, `FnMut` or `FnOnce`.
    Adapter,
    /// Given to a thread pool.
    Job,
    /// Returned or boxed, where its type is expected to be some `Fn`.
    Escaping,
    /// Given to an unknown callee.
    Argument,
    /// In a variable that is only called, or that is copied and stays in the function.
    Local,
    /// The same, where the copies are given to a thread pool.
    LocalJob,
    /// Anywhere else.
    Stored,
}

/// All that decides how a closure is bound.
#[derive(Clone)]
pub(super) struct Placement {
    pub(super) site: Site,
    pub(super) pool: Option<Pool>,
    /// A capture to borrow in place of the body's.
    pub(super) nearer_capture: Option<Ident>,
}

impl Site {
    pub(super) fn on(self, pool: Option<Pool>) -> Placement {
        Placement { site: self, pool, nearer_capture: None }
    }
}

impl From<Site> for Placement {
    fn from(site: Site) -> Self {
        site.on(None)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Hold {
    /// Owns it, as a `move` closure.
    Move,
    /// Owns it by dropping it in code that never runs. The other variables are captured as they
    /// were, and the closure is still `Fn` where that is expected of it.
    Consume,
    /// Borrows the enclosing body's capture, so the compiler stops it from escaping.
    Borrow,
}

impl Carrier<'_> {
    /// Binds a closure whose place in the source can take a block instead.
    pub(super) fn bind_closure_in_block(
        &mut self,
        expr: &mut Expr,
        placement: impl Into<Placement>,
    ) {
        let private = self.private;
        let Expr::Closure(closure) = plain_expr_mut(expr) else { return };
        let attrs = take_outer(&mut closure.attrs);
        let span = first_span(closure);
        let bound = match self.bind_closure(
            closure,
            &placement.into(),
            &generate!(#private::Capture::now()),
        ) {
            Some(capture) => generate_at!(span=> #(#attrs)* { #capture #closure }),
            None => generate!(#(#attrs)* #closure),
        };
        let slot = plain_expr_mut(expr);
        *slot = Expr::Verbatim(bound);
    }

    /// Rewrites `closure`, and returns the statement that must run before it, if it needs one.
    pub(super) fn bind_closure(
        &mut self,
        closure: &mut ExprClosure,
        placement: &Placement,
        capture: &TokenStream,
    ) -> Option<TokenStream> {
        let Placement { site, pool, ref nearer_capture } = *placement;
        let captures = self.variables.captured_by(closure);
        let may_be_pointer = matches!(site, Site::Argument | Site::Local | Site::Stored);
        if may_be_pointer && captures == Captures::Nothing && is_inert(closure) {
            return None;
        }
        self.changes += 1;
        let span = first_span(closure);
        let hold = self.choose_hold(closure, captures, site);
        let shared = nearer_capture.clone().unwrap_or_else(|| self.shared_capture_name(span));
        let own = format_ident!(
            "context_unless_marked_unbound_{}",
            self.changes,
            span = generated_at(span)
        );
        let (name, before) = match hold {
            Hold::Borrow if closure.capture.is_none() => (shared, None),
            Hold::Borrow => (own.clone(), Some(generate_at!(span=> let #own = &#shared;))),
            Hold::Move | Hold::Consume => (own.clone(), Some(generate!(let #own = #capture;))),
        };
        self.lends_capture |= hold == Hold::Borrow && nearer_capture.is_none();
        if hold == Hold::Move {
            closure.capture.get_or_insert(syn::Token![move](span));
        }

        let (private, end) = (self.private, last_span(&closure.body));
        let shared = self.visit_deferred(|this| this.visit_expr_mut(&mut closure.body));
        let consume = (hold == Hold::Consume).then(|| consume(&name, private));
        if closure.asyncness.is_some() {
            let stays_plain_fn = site == Site::Adapter && captures == Captures::Nothing;
            self.carry_async_body(closure, end, &name, shared, consume, stays_plain_fn);
        } else {
            let enter = Pool::entrance(pool, span);
            prepend_to_body(
                closure,
                end,
                generate_at!(span=> #consume let __restored = #name.#enter(); #shared),
            );
        }
        before
    }

    /// For a closure that is called on the spot, or bound as a whole.
    pub(super) fn visit_closure_body(&mut self, closure: &mut ExprClosure) {
        let end = last_span(&closure.body);
        let shared = self.visit_deferred(|this| this.visit_expr_mut(&mut closure.body));
        if !shared.is_empty() {
            prepend_to_body(closure, end, shared);
        }
    }

    fn choose_hold(&self, closure: &ExprClosure, captures: Captures, site: Site) -> Hold {
        if matches!(site, Site::Local | Site::LocalJob) {
            return Hold::Borrow;
        }
        if closure.capture.is_some() || captures == Captures::Nothing {
            return Hold::Move;
        }
        let may_escape = match site {
            Site::Job | Site::Escaping => true,
            _ if closure.asyncness.is_some() => false,
            Site::Adapter => true,
            Site::Argument => {
                captures == Captures::MayConsume
                    || mentions(&self.surroundings.sig.output, &["impl", "dyn"])
            }
            Site::Local | Site::LocalJob | Site::Stored => false,
        };
        if may_escape { Hold::Consume } else { Hold::Borrow }
    }

    /// A guard can't be held across an `.await`, so the body becomes a carried future.
    fn carry_async_body(
        &self,
        closure: &mut ExprClosure,
        end: Span,
        name: &Ident,
        shared: TokenStream,
        consume: Option<TokenStream>,
        stays_plain_fn: bool,
    ) {
        let private = self.private;

        let hint = matches!(closure.output, ReturnType::Type(..))
            .then(|| return_hint(&closure.output, private));
        // An async closure that owns something is no `Fn`, which stream adapters ask for.
        let to_plain = stays_plain_fn
            && !closure
                .inputs
                .iter()
                .any(|input| input.to_token_stream().to_string().contains('&'));
        let names = closure.inputs.iter().flat_map(super::pattern_names).filter(|_| to_plain);
        prepend_to_body(closure, end, generate!(#hint #(let _ = &#names;)* #shared));
        let (body, capture) = (&closure.body, generate!(#private::Capture::for_call(&#name)));
        let content = if to_plain {
            closure.asyncness = None;
            closure.output = ReturnType::Default;
            generate!({ #private::Carried::under(#capture, async move #body) })
        } else {
            generate!({ #consume #private::Carried::under(#capture, async #body).await })
        };
        *closure.body = block_expr(end, content);
    }
}

/// Makes a closure own `capture`, in code that never runs.
pub(super) fn consume(capture: &Ident, private: &TokenStream) -> TokenStream {
    generate!(#[allow(unreachable_code)] if false { loop {} #private::consume(#capture); })
}

pub(super) fn block_expr(span: Span, content: TokenStream) -> Expr {
    let stmts = vec![syn::Stmt::Expr(Expr::Verbatim(content), None)];
    let block = syn::Block { brace_token: syn::token::Brace(span), stmts };
    Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block })
}

/// Leaves the body a block. It ends at the user's `end`, since the edition of a closure's span
/// decides what it captures.
pub(super) fn prepend_to_body(closure: &mut ExprClosure, end: Span, prelude: TokenStream) {
    match &mut *closure.body {
        Expr::Block(body) if body.label.is_none() && body.attrs.is_empty() => {
            prepend(&mut body.block, prelude)
        }
        body => {
            // Neither the user's parentheses nor our braces may look unnecessary.
            if let Expr::Paren(paren) = body {
                paren.paren_token = syn::token::Paren(generated_at(paren.paren_token.span.join()));
            }
            *body = block_expr(end, generate!(; { #prelude #body }));
        }
    }
}

/// Whether a closure calls nothing. Left alone, such a closure still coerces to a `fn` pointer.
pub(super) fn is_inert(closure: &ExprClosure) -> bool {
    #[derive(Default)]
    struct Finds {
        call: bool,
        operator: bool,
    }
    impl Visit<'_> for Finds {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Call(_) => {
                    let callee = crate::syntax::callee_names(expr);
                    self.call |= !callee.last().is_some_and(|name| starts_uppercase(name));
                }
                Expr::Binary(_) | Expr::Unary(_) | Expr::Index(_) => self.operator = true,
                Expr::Array(_)
                | Expr::Assign(_)
                | Expr::Block(_)
                | Expr::Cast(_)
                | Expr::Field(_)
                | Expr::Group(_)
                | Expr::If(_)
                | Expr::Let(_)
                | Expr::Lit(_)
                | Expr::Match(_)
                | Expr::Paren(_)
                | Expr::Path(_)
                | Expr::Range(_)
                | Expr::Reference(_)
                | Expr::Return(_)
                | Expr::Struct(_)
                | Expr::Tuple(_) => {}
                _ => self.call = true,
            }
            visit::visit_expr(self, expr);
        }

        fn visit_macro(&mut self, _: &syn::Macro) {
            self.call = true;
        }
    }

    let mut finds = Finds::default();
    finds.visit_expr(&closure.body);
    // An operator on a type of the user's is a call.
    let has_own_type = |input: &Pat| matches!(input, Pat::Type(typed) if crate::syntax::any_ident(&typed.ty, |name| starts_uppercase(&name.to_string())));
    closure.asyncness.is_none()
        && !finds.call
        && !(finds.operator && closure.inputs.iter().any(has_own_type))
}
