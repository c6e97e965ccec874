//! Advice for a trait and an impl of which only one is annotated.
//!
//! Neither side's attribute can see the other, and the compiler says only that a method has the
//! wrong number of type parameters. But it shows where the proof parameter was written. So the item
//! passes through a macro in the runtime, which lends that parameter a span with advice at it.

use proc_macro2::{Ident, TokenStream};
use syn::Signature;
use syn::ext::IdentExt;

use crate::package;
use crate::parse::annotations::{Annotations, Options, Part};
use crate::parse::item::{Head, Item};
use crate::proof::PROOF;
use crate::syntax::{first_span, generate};

/// The item inside that macro, if it may need the advice and has yet to get it.
pub(crate) fn fetch(
    item: &Item,
    annotations: &Annotations,
    options: &Options,
) -> Option<TokenStream> {
    if annotations.has(Part::Hint) || options.skips() {
        return None;
    }
    let name = match item {
        // The trait may be from a package that the compiler checks.
        Item::Block(block) if block.is_trait_impl() && options.is_left_to_the_build() => {
            generate!(write_check_equals_compile_on_this_impl)
        }
        _ if options.checks_at_run_time() => return None,
        Item::Block(block) if block.is_trait_impl() => {
            generate!(add_with_context_to_the_trait_too_or_use_check_runtime)
        }
        Item::Block(block) if matches!(block.head, Head::Trait(_)) => generate!(advise_impls),
        Item::Function(function) if function.body.is_err() => generate!(advise_impls),
        _ => return None,
    };
    let private = &options.private;
    let attribute = annotations.to_attribute(private);
    Some(generate!(#private::in_step::#name! { #attribute #item }))
}

pub(super) fn attach(sig: &mut Signature, annotations: &Annotations) {
    if !annotations.has(Part::Hint) {
        return;
    }
    let (advice, method) = (first_span(&annotations.tokens(Part::Hint)), sig.ident.span());
    let span = if annotations.has(Part::TraitImpl) {
        // The error is reported here, so it stays in the user's file. Its note names the macro.
        advice.located_at(method)
    } else {
        // The compiler quotes another crate's source only if the span comes from no macro.
        advice.resolved_at(method)
    };
    let proof = sig.generics.type_params_mut().find(|param| param.ident == PROOF);
    if let Some(param) = proof {
        param.ident.set_span(span);
    } else if annotations.has(Part::TraitImpl) && package::is_checked_by_build() {
        // With no parameter, the error is reported at the name. It may be a keyword in our edition.
        sig.ident = Ident::new_raw(&sig.ident.unraw().to_string(), span);
    }
}
