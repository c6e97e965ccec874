//! `#[mockall::automock]`, which gives the mock's impl a copy of the block's hidden attribute.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Attribute;
use syn::parse::Parser;

use crate::names::NOT_COPIED_TO_MOCK;
use crate::parse::annotations::{Annotations, Part, is_ours};
use crate::parse::item::{Block, Function};
use crate::proof;
use crate::syntax::any_ident;

/// mockall copies attributes even to fields, where no macro can stand, unless it knows their last
/// name. So ours goes by two such names, which the runtime exports as aliases.
pub(crate) const MOCKING: &str = "automock";

/// A mock reads no context. Its methods only need the type parameter that the trait's have.
pub(crate) fn accept_proofs(mut mock: Block, checked: &TokenStream) -> TokenStream {
    let is_trait_impl = mock.is_trait_impl();
    for function in mock.functions_mut() {
        if is_trait_impl && any_ident(checked, |name| *name == function.sig.ident) {
            proof::add_parameter(&mut function.sig);
        }
    }
    mock.into_token_stream()
}

/// Hides a method's own attributes from mockall, each in its place.
pub(crate) fn wrap_attributes(function: &mut Function, private: &TokenStream) {
    for attribute in function.attrs.iter_mut().filter(|attribute| is_ours(attribute)) {
        let mut wrapper = Annotations::default();
        wrapper.add(Part::Wrapped, attribute.to_token_stream());
        *attribute = wrapper.to_alias(private, NOT_COPIED_TO_MOCK);
    }
}

pub(crate) fn unwrap_attributes(function: &mut Function) {
    for attribute in &mut function.attrs {
        let wrapped = Annotations::left_in(attribute).and_then(|mut left| left.take(Part::Wrapped));
        let parsed = wrapped.and_then(|tokens| Attribute::parse_outer.parse2(tokens).ok()?.pop());
        if let Some(original) = parsed {
            *attribute = original;
        }
    }
}
