//! `default_context!`, and the items at the crate root through which functions reach its types.

use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;

use crate::errors::Errors;
use crate::parse::arguments::for_each_argument;
use crate::parse::types::{ContextType, parse_context_type};
use crate::plan::default_set::{MODULE, SINGLE};
use crate::syntax::{first_span, generate, generate_at, split_crate, type_list};

/// Gives an error that shows `init: Type = ...` unless the crate has a single default. An inner
/// glob import shadows an outer one, which is the only way to ask whether an item exists.
pub(crate) fn check_single(span: Span, is_owned: bool, private: &TokenStream) -> TokenStream {
    let check = Ident::new(if is_owned { "SingleDefaultToOwn" } else { "SingleDefault" }, span);
    let marker = Ident::new("__SingleDefaultContext", span);
    generate_at! {span=>
        #[allow(unused_imports)]
        const _: () = {
            use #private::fallback::*;
            {
                use crate::*;
                <#marker as #private::#check>::CHECK
            }
        };
    }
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
                ({ $($annotations:tt)* } $($function:tt)*) => {
                    #[#private::apply($($annotations)* defaults(#(#named,)*))]
                    $($function)*
                };
            }
            pub(crate) use with_members;
        }
    }
}
