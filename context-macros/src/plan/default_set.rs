//! The paths by which a function reaches the types that `default_context!` names.
//!
//! A macro can't tell whether the set was declared, so the items are named for the error that the
//! compiler gives when it wasn't.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote_spanned;
use syn::Type;

use crate::errors::Errors;
use crate::parse::annotations::{Annotations, Part};
use crate::parse::arguments::WithArgs;
use crate::parse::types::ContextType;
use crate::syntax::generate;

pub(crate) const MODULE: &str = "__declare_the_types_with_default_context_at_the_crate_root";
pub(crate) const SINGLE: &str = "__state_the_type_of_this_init";

/// `crate` is the one that holds the function, even if another crate's macro wrote it.
pub(crate) fn module(span: Span) -> TokenStream {
    let name = Ident::new(MODULE, span);
    quote_spanned!(span=> crate::#name)
}

pub(crate) fn single_type(span: Span) -> Type {
    let name = Ident::new(SINGLE, span);
    Type::Verbatim(quote_spanned!(span=> crate::#name))
}

/// Expands a function again, with the set's members spelled out. If the set is a single type, the
/// path of `single_type` names this macro too.
pub(crate) fn members_macro(span: Span) -> TokenStream {
    let module = module(span);
    generate!(#module::with_members)
}

pub(crate) fn members(annotations: &Annotations) -> Option<Vec<ContextType>> {
    let members =
        || WithArgs::parse(annotations.tokens(Part::Defaults), &mut Errors::default()).types;
    annotations.has(Part::Defaults).then(members)
}
