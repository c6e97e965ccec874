//! A plain entry that may return a future, stream or iterator, which is then part of the entry.
//!
//! The body moves into a closure, so that every way out of it passes the wrapper.

use proc_macro2::{Ident, Span, TokenStream};
use syn::{
    GenericArgument, PathArguments, ReturnType, Signature, Type, TypeImplTrait, TypeParamBound,
};

use super::future::move_arguments;
use super::prelude::{after_prelude, kept_by_isolate};
use crate::names::{FALLIBLE, FUTURES, ITERATORS, NOT_WORK, PRIMITIVES, STREAMS, WRAPPER_KEEPS};
use crate::parse::item::Body;
use crate::plan::Plan;
use crate::syntax::{
    braces, first_span, generate, generate_at, inferred_output, is_just, last_name, mentions,
    plain_type, type_list,
};

pub(super) enum Work {
    /// An `impl Trait` inside this many `Option`s and `Result`s, and the probe's method for it.
    Opaque { depth: usize, method: &'static str },
    /// A type with a name, which may stand for a box.
    Named,
}

impl Work {
    /// `None` if the return type shows that the result is no future, stream or iterator.
    ///
    /// Any other name could be an alias of a boxed one. To find out, the body must move into a
    /// closure. Unless it `may_move`, only a type that is spelled like such work is tried.
    pub(super) fn nominated_by(sig: &Signature, may_move: bool) -> Option<Self> {
        let ReturnType::Type(_, result) = &sig.output else { return None };
        let (mut ty, mut depth) = (plain_type(result), 0);
        while let Some(inner) = success_of(ty) {
            (ty, depth) = (plain_type(inner), depth + 1);
        }
        match ty {
            Type::ImplTrait(opaque) => Some(Self::Opaque { depth, method: method_for(opaque)? }),
            Type::Path(path) if !mentions(result, &["impl"]) => {
                let name = &*last_name(&path.path);
                let is_plain = NOT_WORK.contains(&name)
                    || PRIMITIVES.contains(&name)
                    || sig.generics.type_params().any(|param| is_just(ty, &param.ident));
                let is_spelled = [FUTURES, STREAMS, ITERATORS].iter().any(|it| mentions(ty, it));
                (!is_plain && (may_move || is_spelled)).then_some(Self::Named)
            }
            _ => None,
        }
    }

    /// The content of the function, whose scope `prelude` opens.
    pub(super) fn in_entry(
        self,
        sig: &mut Signature,
        prelude: TokenStream,
        body: &Body,
        plan: &Plan,
    ) -> TokenStream {
        let private = &plan.private;
        let inits = plan.entry.iter().flat_map(|entry| &entry.inits);
        let installed = type_list(&inits.map(|init| &init.ty).collect::<Vec<_>>(), generate!(()));
        let lets_in = if plan.entry.as_ref().is_some_and(|entry| entry.isolate) {
            let kept = kept_by_isolate(plan);
            generate!(::core::option::Option::Some(<#kept as #private::TypeList>::contains))
        } else {
            generate!(::core::option::Option::None)
        };

        let (arguments, output) = (move_arguments(sig), inferred_output(&sig.output, private));
        let prelude = generate!(#arguments #prelude __values.keep(#lets_in););
        let block =
            braces(Span::mixed_site().located_at(body.span), after_prelude(prelude, body, plan));
        let entry = generate!(move |__values| -> #output #block);
        let Self::Opaque { depth, method } = self else {
            return generate!(#private::Returns::<#output>::THIS.call(#private::PhantomData::<#installed>, #entry));
        };
        let (method, span) = (Ident::new(method, Span::mixed_site()), first_span(&sig.output));
        let wrapped = (0..depth).fold(
            generate_at!(span=> #private::returned(&__result).#method(__values, __result)),
            |inner, _| generate!(__result.map(|__result| #inner)),
        );
        generate! {
            let mut __values = <#private::Returned<#installed> as ::core::default::Default>::default();
            let __result = #private::call_with(&mut __values, #entry);
            #wrapped
        }
    }
}

/// The `T` of `Option<T>` or `Result<T, E>`.
fn success_of(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last =
        path.path.segments.last().filter(|it| FALLIBLE.iter().any(|name| it.ident == name))?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    match arguments.args.first()? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}

/// `None` too if there is a bound that a wrapper would lack.
fn method_for(opaque: &TypeImplTrait) -> Option<&'static str> {
    let mut method = None;
    for bound in &opaque.bounds {
        let TypeParamBound::Trait(bound) = bound else { continue };
        let name = &*last_name(&bound.path);
        let kinds = [("future", FUTURES), ("stream", STREAMS), ("iterator", ITERATORS)];
        match kinds.into_iter().find(|(_, names)| names.contains(&name)) {
            Some((kind, _)) => method = Some(kind),
            None if WRAPPER_KEEPS.contains(&name) => {}
            None => return None,
        }
    }
    method
}
