//! Rebinds the parameters that an entry is to win over.
//!
//! The wrapper needs the entry's context, which exists only after the `init`s. A `let` there would
//! drop it before the other parameters, so its variable is declared in its turn and assigned later.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::{Attribute, FnArg, Pat, Signature};

use crate::handed::{Callable, Form, HandedParam, Kind, Work};
use crate::plan::Plan;
use crate::syntax::{generate, generate_at};

impl HandedParam {
    fn variable(&self, role: &str) -> Ident {
        format_ident!("__{role}{}", self.index, span = Span::mixed_site())
    }

    /// A reference has no destructor, so a later `let` can shadow it.
    pub(super) fn is_owned(&self) -> bool {
        !matches!(self.work, Work::Closure(_, Form::Borrowed { .. }))
    }

    /// In place of `let pattern = argument;`.
    pub(super) fn declare(
        &self,
        attrs: &[Attribute],
        pattern: &Pat,
        argument: &Ident,
    ) -> TokenStream {
        let given = self.variable("given");
        generate!(let #given = #argument; #(#attrs)* let #pattern;)
    }
}

/// What must run at the call, even for an async function. The arguments have their final names.
pub(super) fn at_call(sig: &Signature, plan: &Plan) -> TokenStream {
    let private = &plan.private;
    let each = |param: &HandedParam| {
        let FnArg::Typed(input) = &sig.inputs[param.index] else { return TokenStream::new() };
        let argument = match &*input.pat {
            Pat::Ident(binding) => binding.ident.to_token_stream(),
            renamed => renamed.to_token_stream(),
        };
        let method = match param.work {
            Work::Future => generate!(future),
            Work::IntoFuture => generate!(convertible),
            Work::BoxedFuture => generate!(boxed),
            Work::Closure(..) => {
                let call = param.variable("call");
                return generate!(let #call = #private::Call::now(););
            }
        };
        generate!(let #argument = #private::receive(&#argument).#method(#argument);)
    };
    plan.handed.iter().map(each).collect()
}

/// What follows the `init`s.
pub(super) fn hand_over(plan: &Plan, isolation: &TokenStream) -> TokenStream {
    let each = |param: &HandedParam| {
        let (name, given) = (&param.name, param.variable("given"));
        let Work::Closure(callable, form) = &param.work else {
            return generate_at!(name.span()=> #name = #given.hand_over(#isolation););
        };
        let call = param.variable("call");
        let wrapper = Wrapper {
            private: &plan.private,
            callable,
            handover: generate!(#call.hand_over(#isolation)),
        };
        let Form::Borrowed { mutable, of, target } = form else {
            let wrapped = wrapper.around(&given, form);
            return generate_at!(name.span()=> #name = #wrapped;);
        };
        let (wrapped, mutability) = (wrapper.around(name, of), mutable.then(|| generate!(mut)));
        let ty = target.as_ref().map(|target| generate!(: &#mutability #target));
        generate! {
            let #mutability #given = #wrapped;
            #[allow(unused_mut)]
            let mut #name #ty = &#mutability #given;
        }
    };
    plan.handed.iter().map(each).collect()
}

struct Wrapper<'a> {
    private: &'a TokenStream,
    callable: &'a Callable,
    handover: TokenStream,
}

impl Wrapper<'_> {
    fn around(&self, work: &Ident, form: &Form) -> TokenStream {
        let Self { private, callable, handover } = self;
        let mutability = (callable.kind == Kind::FnMut).then(|| generate!(mut));
        let (closure, bound) = (self.closure(), &callable.bound);
        let wrapped = match form {
            Form::SameBox => {
                return generate! {
                    #private::Boxed::hand_over(#handover, #work, |#mutability __work, __handover| {
                        #private::Box::new(#closure)
                    })
                };
            }
            Form::Erased(auto_traits) => generate! {
                let __erased: #private::Box<dyn #(#auto_traits +)* '_ + #bound> = #private::Box::new(#closure);
                __erased
            },
            _ if callable.is_async => closure,
            _ => generate! {
                let mut __signature = #private::Signature::UNKNOWN;
                let _: &mut (dyn '_ + #bound) = __signature.of(#closure);
                __signature.into_closure()
            },
        };
        generate!({ let __handover = #handover; let #mutability __work = #work; #wrapped })
    }

    /// A closure that owns `__work` and `__handover`, and calls the one through the other.
    fn closure(&self) -> TokenStream {
        let Callable { kind, is_async, inputs, .. } = self.callable;
        let names: Vec<Ident> = (0..inputs.len())
            .map(|index| format_ident!("__input{index}", span = Span::mixed_site()))
            .collect();
        let callee = match kind {
            Kind::Fn => generate!(&__work),
            Kind::FnMut => generate!(&mut __work),
            Kind::FnOnce => generate!(__work),
        };
        let call = generate!({
            let __callee = #callee;
            __handover.run(move || { __callee }(#(#names),*))
        });
        match (is_async, kind) {
            (false, _) => generate!(move |#(#names),*| #call),
            (true, Kind::FnOnce) => generate!(move |#(#names: #inputs),*| __handover.bind(#call)),
            (true, _) => generate!(async move |#(#names: #inputs),*| __handover.bind(#call).await),
        }
    }
}
