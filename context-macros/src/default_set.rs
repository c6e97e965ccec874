//! `default_context!`, and the items at the crate root through which functions reach its types.
//!
//! A macro can't tell whether the set was declared, so the items are named for the error that the
//! compiler gives when it wasn't.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::Type;

use crate::args::{WithArgs, for_each_argument, parse_context_type};
use crate::proof::type_list;
use crate::request::{Part, Request};
use crate::syntax::{Errors, first_span, generate, generate_at, split_crate};
use crate::types::ContextType;

const MODULE: &str = "__declare_the_types_with_default_context_at_the_crate_root";
const SINGLE: &str = "__state_the_type_of_this_init";

/// `crate` is the one that holds the function, even if another crate's macro wrote it.
pub(crate) fn module(span: Span) -> TokenStream {
    let name = Ident::new(MODULE, span);
    quote_spanned!(span=> crate::#name)
}

pub(crate) fn single_type(span: Span) -> Type {
    let name = Ident::new(SINGLE, span);
    Type::Verbatim(quote_spanned!(span=> crate::#name))
}

/// Gives an error that shows `init: Type = ...` unless the crate has a single default. An inner
/// glob import shadows an outer one, which is the only way to ask whether an item exists.
pub(crate) fn check_single(span: Span, private: &TokenStream) -> TokenStream {
    let marker = Ident::new("__SingleDefaultContext", span);
    generate_at! {span=>
        #[allow(unused_imports)]
        const _: () = {
            use #private::fallback::*;
            {
                use crate::*;
                <#marker as #private::SingleDefault>::CHECK
            }
        };
    }
}

/// Expands a function again, with the set's members spelled out. If the set is a single type, the
/// path of `single_type` names this macro too.
pub(crate) fn members_macro(span: Span) -> TokenStream {
    let module = module(span);
    generate!(#module::with_members)
}

pub(crate) fn members(request: &Request) -> Option<Vec<ContextType>> {
    let members = || WithArgs::parse(request.tokens(Part::Defaults), &mut Errors::default()).types;
    request.has(Part::Defaults).then(members)
}

/// The input is `$crate; A, B`.
pub(crate) fn declare(input: TokenStream) -> TokenStream {
    let (private, arguments) = split_crate(input);

    let mut errors = Errors::default();
    let mut types = Vec::new();
    for_each_argument(arguments, &mut errors, |input| {
        parse_context_type(input).map(|ty| types.push(ty))
    });
    if types.is_empty() && errors.is_empty() {
        errors.push(syn::Error::new(
            Span::call_site(),
            "name at least one type: write `default_context!(Request)`",
        ));
    }

    let errors = errors.into_tokens();
    let aliases: Vec<Ident> =
        (0..types.len()).map(|index| format_ident!("__DefaultContext{index}")).collect();
    let members: Vec<TokenStream> = aliases.iter().map(|alias| generate!(crate::#alias)).collect();
    let list = type_list(&members, generate!(()));
    let named =
        types.iter().zip(&members).map(|(ty, alias)| ContextType::new(ty.clone()).as_alias(alias));
    let checks = types.iter().map(|ty| generate_at!(first_span(ty)=> #private::install::<#ty>));
    let module = Ident::new(MODULE, Span::mixed_site());
    let single = (types.len() == 1).then(|| {
        let name = Ident::new(SINGLE, Span::mixed_site());
        generate! {
            #[allow(dead_code, non_camel_case_types)]
            type #name = __DefaultContext0;
            #[allow(dead_code)]
            type __SingleDefaultContext = ();
            #[allow(unused_imports)]
            use #module::with_members as #name;
        }
    });
    generate! {
        #errors
        #(type #aliases = #types;)*
        #single
        const _: () = { #(let _ = #checks;)* };

        #[allow(private_bounds, private_interfaces, unused)]
        mod #module {
            pub type Types = #list;

            pub trait Grants: #(#private::Has<#members, #private::Present> +)* {}
            impl Grants for #private::Caller<'_> {}

            pub trait Listed: #(#private::AddToTheTraitsContextList<#members> +)* {}
            impl<P, Q> Listed for (P, Q) {}

            macro_rules! with_members {
                ({ $($request:tt)* } $($function:tt)*) => {
                    #[#private::apply($($request)* defaults(#(#named,)*))]
                    $($function)*
                };
            }
            pub(crate) use with_members;
        }
    }
}
