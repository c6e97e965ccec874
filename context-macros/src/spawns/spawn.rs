//! The arguments of a function or method whose name starts with `spawn`, and of rayon's functions.

use proc_macro2::{Ident, TokenStream};
use quote::quote_spanned;
use syn::{AttrStyle, Expr, ExprAsync, ExprClosure};

use super::closure::{caller, enter_and_drop, innermost, needs_its_signature};
use crate::syntax::{
    any_token, callee_names, ends_with, first_span, generate, generate_at, is_punct,
    starts_uppercase,
};

/// The function whose body this is.
pub(crate) struct Surroundings<'a> {
    pub(crate) private: &'a TokenStream,
    pub(crate) function: &'a Ident,
    /// Whether it is async or returns an `impl Trait`.
    pub(crate) is_opaque: bool,
}

pub(super) struct Spawn<'a> {
    pub(super) surroundings: &'a Surroundings<'a>,
    /// The callee's path. That of a method starts with `Self` if it is called on `self`, or else `_`.
    pub(super) path: &'a [String],
    pub(super) is_only_argument: bool,
    /// Whether a job may have a parameter, such as its scope.
    pub(super) may_take_one: bool,
    /// Code that takes the context for a job.
    pub(super) inheritance: TokenStream,
}

impl Spawn<'_> {
    fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    /// Returns whether `argument` has changed.
    pub(super) fn inherit(&self, argument: &mut Expr) -> bool {
        let private = self.surroundings.private;
        let is_whole = matches!(argument, Expr::Closure(_));
        let work = innermost(argument);
        *work = match &mut *work {
            Expr::Async(block) => bind_task(block, private),
            Expr::Closure(closure) if !self.is_job(closure) => return false,
            Expr::Closure(closure) => {
                // An async block that the job returns is the task, as for `spawn_pinned`.
                let result = innermost(&mut closure.body);
                if let Expr::Async(block) = result {
                    *result = bind_task(block, private);
                }
                if is_whole && closure.inputs.is_empty() && !needs_its_signature(closure) {
                    self.probe(work)
                } else {
                    enter_and_drop(closure, &self.inheritance, private)
                }
            }
            other if can_be_work(other) => self.probe(other),
            _ => return false,
        };
        true
    }

    /// Any other closure with parameters is a callback, which sees whoever calls it.
    fn is_job(&self, closure: &ExprClosure) -> bool {
        closure.asyncness.is_none() && closure.inputs.len() <= usize::from(self.may_take_one)
    }

    fn probe(&self, work: &Expr) -> Expr {
        let Surroundings { private, function, is_opaque } = *self.surroundings;
        let (span, name) = (first_span(work), self.name());
        let is_tokios = self.is_only_argument
            && self.path.len() > 1
            && self.path[0] == "tokio"
            && !self.path.iter().any(|it| starts_uppercase(it));
        let is_for_thread = self.is_only_argument && ends_with(self.path, &["thread", "spawn"]);
        // A function can't see through its own `impl Future`, so for a call of itself the usual
        // probes would be ambiguous. Such a call is taken for a future.
        let is_own_call = is_opaque
            && matches!(work, Expr::Call(_))
            && callee_names(work).last().is_some_and(|it| function == it);

        let bound = if is_own_call || (is_tokios && name != "spawn_blocking") {
            generate_at!(span=> match (#work) {
                __task => #private::task(&__task).bind(__task, #private::identity)
            })
        } else {
            let probe = if is_tokios || is_for_thread { generate!(job) } else { generate!(work) };
            let caller = caller(0, &self.inheritance, private);
            // A function that passed a wrapper to itself would need a new type at each level.
            let is_recursive = function == name && (self.path.len() == 1 || self.path[0] == "Self");
            let wrap = if is_recursive {
                generate!(#private::identity)
            } else {
                generate!(|__job| { #caller })
            };
            generate_at!(span=> #private::spawned!(#probe, #work, #wrap))
        };
        // With the user's span outside, since errors about a macro's value point at the attribute.
        Expr::Verbatim(quote_spanned!(span=> ::core::convert::identity(#bound)))
    }
}

/// The block's attributes move outside, where an `allow` covers the wrapper too.
fn bind_task(block: &mut ExprAsync, private: &TokenStream) -> Expr {
    let attributes = std::mem::take(&mut block.attrs);
    let (inner, outer): (Vec<_>, Vec<_>) =
        attributes.into_iter().partition(|it| matches!(it.style, AttrStyle::Inner(_)));
    block.attrs = inner;
    Expr::Verbatim(generate_at!(block.async_token.span=> #(#outer)* #private::bind_task(#block)))
}

fn can_be_work(argument: &Expr) -> bool {
    use Expr::*;
    match argument {
        Array(_) | Binary(_) | Lit(_) | Range(_) | Repeat(_) | Tuple(_) => false,
        // A wrapper's destructor would make the borrow last longer.
        Reference(_) => false,
        // It may make a closure, from which a probe would hide the callee's bounds.
        Macro(call) => !any_token(call.mac.tokens.clone(), &mut |token| is_punct(token, '|')),
        _ => true,
    }
}
