//! Shows a trait's checked signatures to a macro that copies them into impls of its own.
//!
//! The copies keep the proof, so they match the trait and pass it on. The trait itself loses it
//! again afterwards, and is then expanded like any other.

use proc_macro2::Ident;
use syn::visit_mut::VisitMut;
use syn::{
    AssocType, Attribute, GenericArgument, PathArguments, PreciseCapture, ReturnType, Signature,
    Token, Type, TypeParam, TypeParamBound,
};

use super::proof::{self, CALLER, PROOF};
use crate::names::{
    CLOSURE_PROXIES, FORWARDING, FORWARDS_TO_ENUM, FORWARDS_TO_POINTEE, MAKES_VARIANT,
};
use crate::plan::Plan;
use crate::syntax::{ends_with, generate, is_named, last_name, mentions, output_type, path_names};

pub(super) fn forwards(attribute: &Attribute) -> bool {
    FORWARDING.contains(&last_name(attribute.path()).as_str())
        && !(is_named(attribute, FORWARDS_TO_POINTEE) && mentions(attribute, CLOSURE_PROXIES))
}

/// The second trait that `#[trait_variant::make(Name: Send)]` declares.
pub(super) fn declared_variant(attribute: &Attribute) -> Option<Ident> {
    let variant: TypeParam =
        attribute.parse_args().ok().filter(|_| is_named(attribute, MAKES_VARIANT))?;
    variant.colon_token.map(|_| variant.ident)
}

pub(super) fn show_proof(
    sig: &mut Signature,
    plan: &Plan,
    forwarder: &Attribute,
    supports_dyn: bool,
) {
    let private = &plan.private;
    proof::demand(sig, plan);
    proof::grant(sig, &plan.granted, private);
    // The method will get `Self: Sized`. This says the same, with advice for whoever brings a `dyn`.
    if supports_dyn && is_named(forwarder, FORWARDS_TO_POINTEE) {
        proof::add_predicates(sig, generate!(Self: #private::in_step::ForwardsChecked));
    }
    // A forwarding `async fn` would make its call at the first poll, when the caller's context may
    // be gone. A plain function makes it at once.
    if sig.asyncness.is_some() && !is_named(forwarder, FORWARDS_TO_ENUM) {
        let output = output_type(&sig.output, private);
        let future = Type::Verbatim(generate!(impl #private::Future<Output = #output>));
        if let Some(keyword) = sig.asyncness.take() {
            sig.output = ReturnType::Type(Token![->](keyword.span), Box::new(future));
        }
    }
}

/// Undoes `show_proof`, and keeps what the other macro changed.
pub(super) fn withdraw_proof(sig: &mut Signature) {
    let generics = &mut sig.generics;
    generics.params =
        generics.params.iter().filter(|param| !mentions(param, &[PROOF])).cloned().collect();
    if let Some(clause) = &mut generics.where_clause {
        let kept = clause
            .predicates
            .iter()
            .filter(|predicate| !mentions(predicate, &[PROOF, CALLER, "ForwardsChecked"]));
        clause.predicates = kept.cloned().collect();
    }
    ReleaseProof.visit_return_type_mut(&mut sig.output);

    if let ReturnType::Type(arrow, ty) = &mut sig.output {
        if let Some(output) = output_of_our_future(ty) {
            sig.asyncness = Some(Token![async](arrow.spans[0]));
            **ty = output;
        }
    }
}

/// `None` too if the other macro has added a bound, which `async fn` could not state.
fn output_of_our_future(ty: &Type) -> Option<Type> {
    let Type::ImplTrait(opaque) = ty else { return None };
    let TypeParamBound::Trait(future) = opaque.bounds.first()? else { return None };
    let is_ours =
        opaque.bounds.len() == 1 && ends_with(&path_names(&future.path), &["__private", "Future"]);
    let PathArguments::AngleBracketed(arguments) = &future.path.segments.last()?.arguments else {
        return None;
    };
    match arguments.args.first()? {
        GenericArgument::AssocType(AssocType { ty, .. }) if is_ours => Some(ty.clone()),
        _ => None,
    }
}

/// Takes the proof out of `use<..>`.
struct ReleaseProof;

impl VisitMut for ReleaseProof {
    fn visit_precise_capture_mut(&mut self, capture: &mut PreciseCapture) {
        capture.params =
            capture.params.iter().filter(|param| !mentions(param, &[PROOF])).cloned().collect();
    }
}
