//! Rebinds the parameters that an entry is to win over.
//!
//! The wrapper needs the entry's context, which exists only after the `init`s. A `let` there would
//! drop it before the other parameters, so its variable is declared in its turn and assigned later.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::{FnArg, Pat, PatType, PathArguments, ReturnType, Signature, TraitBound, Type};

use crate::plan::Plan;
use crate::plan::handed::{Borrow, Callable, Closure, HandedParam, Kind, Owner, Reuse, Work};
use crate::syntax::{generate, generate_at};

impl HandedParam {
    fn variable(&self, role: &str) -> Ident {
        format_ident!("__{role}{}", self.index, span = Span::mixed_site())
    }

    pub(super) fn is_wrapped(&self) -> bool {
        !matches!(self.work, Work::InPlace)
    }

    /// In place of `let pattern = argument;`.
    pub(super) fn declare(&self, argument: &Ident) -> TokenStream {
        self.declare_as(&self.binding.pat, argument)
    }

    pub(super) fn declare_as(&self, pat: &Pat, argument: &Ident) -> TokenStream {
        let (given, attrs) = (self.variable("given"), &self.binding.attrs);
        // A reference has no destructor, so it is declared where its wrapper is made.
        let is_reference = matches!(&self.work, Work::Closure(closure) if closure.borrow.is_some());
        let variable = (!is_reference).then(|| generate!(#(#attrs)* let #pat;));
        generate!(let #given = #argument; #variable)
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
            Work::InPlace => return generate!(let __offered = #private::Offered::to_this_entry();),
            Work::Closure(_) => {
                let (call, as_job) =
                    (param.variable("call"), param.is_job().then(|| generate!(.for_a_pool())));
                return generate!(let #call = #private::Call::now() #as_job;);
            }
        };
        generate!(let #argument = #private::receive(&#argument).#method(#argument);)
    };
    plan.handed.iter().map(each).collect()
}

/// What follows the `init`s.
pub(super) fn hand_over(plan: &Plan, isolation: &TokenStream) -> TokenStream {
    let each = |param: &HandedParam| {
        let (name, given, call) = (&param.name, param.variable("given"), param.variable("call"));
        let closure = match &param.work {
            Work::InPlace => return TokenStream::new(),
            Work::Closure(closure) => closure,
            _ => return generate_at!(name.span()=> #name = #given.hand_over(#isolation);),
        };
        let wrapper = Wrapper {
            private: &plan.private,
            closure,
            call: generate!(#call.hand_over(#isolation)),
        };
        let Some(Borrow { mutable, target }) = &closure.borrow else {
            let wrapped = wrapper.around(&given);
            return generate_at!(name.span()=> #name = #wrapped;);
        };
        let (wrapped, mutability) = (wrapper.around(&given), mutable.then(|| generate!(mut)));
        let ty = target.as_ref().map(|target| generate!(: &#mutability #target));
        let PatType { attrs, pat, .. } = &param.binding;
        generate!(let #mutability #given = #wrapped; #(#attrs)* let #pat #ty = &#mutability #given;)
    };
    plan.handed.iter().map(each).collect()
}

struct Wrapper<'a> {
    private: &'a TokenStream,
    closure: &'a Closure,
    /// The expression that gives the runtime's `Call`, once the entry has won over it.
    call: TokenStream,
}

impl Wrapper<'_> {
    fn around(&self, work: &Ident) -> TokenStream {
        let Self { private, closure: Closure { callable, owner, gives_future, .. }, call } = self;
        let mutability = (callable.kind == Kind::FnMut).then(|| generate!(mut));
        let (closure, mut bound) = (self.closure(), callable.bound.clone());
        if let (true, Some(PathArguments::Parenthesized(signature))) =
            (gives_future, bound.path.segments.last_mut().map(|last| &mut last.arguments))
        {
            signature.output =
                ReturnType::Type(Default::default(), Box::new(Type::Verbatim(generate!(_))));
        }
        let erased = |auto_traits: &[TraitBound]| {
            generate! {
                let __erased: #private::Box<dyn #(#auto_traits +)* '_ + #bound> = #private::Box::new(#closure);
                __erased
            }
        };
        let wrapped = match owner {
            Owner::SameBox { auto_traits, named } => {
                let (erased, reuse) = (erased(auto_traits), self.reuse());
                return generate! {
                    #private::Concrete::<(#(#private::PhantomData<#named>,)*)>::PROBE
                        .box_again(#call, #reuse, #work, |#mutability __work, __call| { #erased })
                };
            }
            Owner::Erased(auto_traits) => erased(auto_traits),
            Owner::Closure if callable.is_async => closure,
            Owner::Closure => generate! {
                let mut __signature = #private::Signature::UNKNOWN;
                let _: &mut (dyn '_ + #bound) = __signature.of(#closure);
                __signature.into_closure()
            },
        };
        generate!({ let __call = #call; let #mutability __work = #work; #wrapped })
    }

    fn reuse(&self) -> TokenStream {
        let private = self.private;
        match self.closure.reuse {
            Reuse::Never => generate!(#private::Reuse::Never),
            Reuse::Lent => generate!(#private::Reuse::Lent),
            Reuse::Stored => generate!(#private::Reuse::Stored),
        }
    }

    /// A closure that owns `__work` and `__call`, and calls the one through the other.
    fn closure(&self) -> TokenStream {
        let Callable { kind, is_async, inputs, .. } = &self.closure.callable;
        let names: Vec<Ident> = (0..inputs.len())
            .map(|index| format_ident!("__input{index}", span = Span::mixed_site()))
            .collect();
        let callee = match kind {
            Kind::Fn => generate!(&__work),
            Kind::FnMut => generate!(&mut __work),
            Kind::FnOnce => generate!(__work),
        };
        let reuse = self.reuse();
        let call = generate!({
            let __callee = #callee;
            __call.call(#reuse, move || { __callee }(#(#names),*))
        });
        match (is_async, kind) {
            (false, _) if self.closure.gives_future => {
                generate!(move |#(#names),*| __call.bind(#call))
            }
            (false, _) => generate!(move |#(#names),*| #call),
            (true, Kind::FnOnce) => generate!(move |#(#names: #inputs),*| __call.bind(#call)),
            (true, _) => generate!(async move |#(#names: #inputs),*| __call.bind(#call).await),
        }
    }
}
