//! Shows a trait's checked signatures to a macro that copies them into impls of its own.
//!
//! A checked method has a hidden type parameter, its *proof*. The copies must have that too, to
//! match the trait. So we add it before the other macro runs, take it off the trait afterwards, and
//! then expand the trait like any other.

use proc_macro2::Ident;
use syn::visit_mut::VisitMut;
use syn::{Attribute, PreciseCapture, Signature, TypeParam};

use crate::plan::Plan;
use crate::proof::{self, CALLER, PROOF};
use crate::syntax::{generate, is_named, last_name, mentions};

/// These copy each signature into an impl that forwards the call, so they are shown the proof.
pub(super) const FORWARDING: &[&str] = &[FORWARDS_TO_POINTEE, "enum_dispatch", MAKES_VARIANT];
/// trait-variant's, which may declare a second trait.
const MAKES_VARIANT: &str = "make";
/// Its impls are for `Arc<T>` and the like, where `T` may be a `dyn`.
const FORWARDS_TO_POINTEE: &str = "auto_impl";
/// With one of these arguments it forwards to a closure, which can't take the proof.
const CLOSURE_PROXIES: &[&str] = &["Fn", "FnMut", "FnOnce"];

pub(crate) fn forwards(attribute: &Attribute) -> bool {
    FORWARDING.contains(&last_name(attribute.path()).as_str())
        && !(is_named(attribute, FORWARDS_TO_POINTEE) && mentions(attribute, CLOSURE_PROXIES))
}

/// The second trait that `#[trait_variant::make(Name: Send)]` declares.
pub(crate) fn declared_variant(attribute: &Attribute) -> Option<Ident> {
    let variant: TypeParam =
        attribute.parse_args().ok().filter(|_| is_named(attribute, MAKES_VARIANT))?;
    variant.colon_token.map(|_| variant.ident)
}

pub(crate) fn show_proof(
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
        proof::add_predicate(sig, generate!(Self), generate!(#private::in_step::ForwardsChecked));
    }
}

/// Undoes `show_proof`, and keeps what the other macro changed.
pub(crate) fn withdraw_proof(sig: &mut Signature) {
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
}

/// Takes the proof out of `use<..>`.
struct ReleaseProof;

impl VisitMut for ReleaseProof {
    fn visit_precise_capture_mut(&mut self, capture: &mut PreciseCapture) {
        capture.params =
            capture.params.iter().filter(|param| !mentions(param, &[PROOF])).cloned().collect();
    }
}
