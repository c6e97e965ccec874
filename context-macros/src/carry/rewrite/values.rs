//! Wraps whole values. Most wrappers are probes, which leave it to the value's type.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{Expr, TypeFnPtr};

use super::bodies::{enter, start_of};
use super::state::{Rewriter, numbered};
use crate::carry::decisions::{Node, Source, Wrapper};
use crate::carry::surroundings::Opaque;
use crate::syntax::{
    any_ident, generate, generate_at, is_simple_place, may_be_generic, mentions, plain_expr,
};

impl Rewriter<'_> {
    pub(super) fn after(&self, statements: &TokenStream, expr: &Expr) -> TokenStream {
        let span = start_of(expr);
        let private = self.private_at(span);
        generate_at!(span=> #private::block!(#statements #expr))
    }

    pub(super) fn offer(&self, to_any_scope: bool, call: &Expr) -> TokenStream {
        let private = &self.surroundings.private;
        let to = if to_any_scope { generate!(to_scopes) } else { generate!(to_entry) };
        self.after(&generate!(let __offered = #private::Offered::#to();), call)
    }

    pub(super) fn wrap(&mut self, wrapper: Wrapper, value: &mut Expr) -> TokenStream {
        let span = start_of(value);
        let private = &self.private_at(span);
        let is_stream = self.surroundings.opaque_result() == Some(Opaque::Stream);
        let keeping = generate!(#private::Keeping);
        let carrier =
            self.surroundings.entry_policy.as_ref().filter(|_| !is_stream).unwrap_or(&keeping);
        // With the user's span outside, since errors about a macro's value point at the attribute.
        let spawned = |probe: TokenStream, wrap: TokenStream| {
            let bound = generate_at!(span=> #private::spawned!(#probe, #value, #wrap));
            quote_spanned!(span=> ::core::convert::identity(#bound))
        };
        let call_under = |capture: TokenStream, method, is_spawned| {
            let name = numbered("__capture", 0);
            let enter = enter(&name, method, is_spawned, span, private);
            generate_at!(span=> |mut __job| { let #name = #capture; move || { #enter __job() } })
        };
        match wrapper {
            Wrapper::Future => generate_at!(span=> #private::Carried::new(#value)),
            Wrapper::Task => generate_at!(span=> #private::bind_task(#value)),
            Wrapper::Job => generate_at!(span=> #private::bind_job(#value)),
            Wrapper::MaybeTask => {
                let bound = generate_at!(span=> match (#value) {
                    __task => #private::task(&__task).bind(__task, #private::identity)
                });
                quote_spanned!(span=> ::core::convert::identity(#bound))
            }
            Wrapper::MaybeJob => spawned(generate!(job), generate!(#private::bind_job)),
            Wrapper::MaybeWork { binds_functions: false } => {
                spawned(generate!(work), generate!(#private::identity))
            }
            Wrapper::MaybeWork { binds_functions: true } => spawned(
                generate!(work),
                call_under(self.capture_for_job(), "enter_inherited", true),
            ),
            Wrapper::MaybePointer => {
                spawned(generate!(job), call_under(self.capture(Source::Init), "enter", false))
            }
            Wrapper::Stream { has_yield: true } => self.probe(value, "generator", &keeping),
            Wrapper::Stream { has_yield: false } => self.probe(value, "carry", &keeping),
            Wrapper::Returned => self.probe(value, "carry", carrier),
            Wrapper::Boxed => self.probe(value, "box_again", carrier),
            Wrapper::Pinned => {
                if let Expr::Call(syn::ExprCall { args, .. }) = value {
                    let future = &args[0];
                    args[0] = Expr::Verbatim(
                        generate_at!(span=> __expected.answer().carry(#carrier, #future)),
                    );
                }
                generate_at!(span=> #private::expecting!(__expected, #value))
            }
        }
    }

    fn probe(&self, value: &Expr, method: &str, carrier: &TokenStream) -> TokenStream {
        let span = start_of(value);
        let private = &self.private_at(span);
        let method = Ident::new(method, crate::syntax::generated_at(span));
        // A value that only ever returns or panics must not make the wrapper a warning.
        let may_diverge =
            matches!(plain_expr(value), Expr::Macro(_)) || mentions(value, &["return"]);
        let allow = may_diverge.then(|| generate!(#[allow(unreachable_code)]));
        generate_at!(span=> #private::block!(match (#value) {
            #allow __value => #private::returned(&__value).#method(#carrier, __value)
        }))
    }

    pub(super) fn source(
        &mut self,
        chain: usize,
        is_iterator: bool,
        host: Node,
        source: &Expr,
    ) -> Option<TokenStream> {
        let (private, chain) = (&self.surroundings.private, numbered("__chain", chain));
        let question = if is_iterator { generate!(iterator) } else { generate!(sequence) };
        let ask = |it: &dyn ToTokens| generate!(#chain.runs(#private::source(&#it).#question()););
        self.host(host, generate!(let #chain = #private::Chain::unknown();));
        if is_simple_place(source) {
            let ask = ask(source);
            self.host(host, generate!(if false { #ask }));
            return None;
        }
        let (ask, value) = (ask(&generate!(__source)), plain_expr(source));
        let probed = generate!(match #value { __source => { #ask __source } });
        // The chain's span starts here, and coverage counts only spans of the user's.
        Some(quote_spanned!(start_of(source)=> (#probed)))
    }

    /// A function's where-clauses don't reach a function inside it, and so neither does its proof.
    pub(super) fn withhold_proof(&self, constant: &Expr) -> TokenStream {
        let (sig, span) = (self.surroundings.sig, start_of(constant));
        let is_own = |name: &Ident| {
            sig.generics.type_params().any(|it| it.ident == *name)
                || sig.generics.const_params().any(|it| it.ident == *name)
        };
        let generics = any_ident(constant, is_own).then_some(&sig.generics);
        let clause = generics.and_then(|generics| generics.where_clause.as_ref());
        let is_outer = |name: &Ident| name != "_" && may_be_generic(name, sig) && !is_own(name);
        if any_ident(constant, is_outer) {
            let message = "a closure in a `const` block can't carry context: write it outside the block, or mark the block `#[unbound]`";
            let error = syn::Error::new(span, message).into_compile_error();
            return self.after(&generate!(#error;), constant);
        }
        self.after(
            &generate!(fn __without_context #generics () #clause { let _ = #constant; }),
            constant,
        )
    }
}

pub(super) fn pointer(pointer: &TypeFnPtr, closure: &Expr) -> TokenStream {
    generate_at!(start_of(closure)=> { const POINTER: #pointer = #closure; POINTER })
}
