//! The where-clauses that demand context of callers and grant it to a body.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{CapturedParam, GenericParam, PreciseCapture, Signature, Token, WherePredicate};

use crate::parse::types::TypeSet;
use crate::plan::default_set;
use crate::plan::{Check, Plan};
use crate::syntax::{first_span, generate, generate_at, type_list};

/// The type parameter. Compilers that can't explain a missing context name it instead.
pub(crate) const PROOF: &str = "__MissingContext";
/// The lifetime in a grant.
pub(crate) const CALLER: &str = "__caller";

pub(crate) fn list_of(set: &TypeSet) -> TokenStream {
    let types: Vec<&syn::Type> = set.types.iter().map(|context| &context.ty).collect();
    let tail = set.default_set.map(default_set::module);
    type_list(&types, tail.map_or_else(|| generate!(()), |module| generate!(#module::Types)))
}

/// Lets the body use `set`, and asks nothing of callers.
pub(crate) fn grant(sig: &mut Signature, set: &TypeSet, private: &TokenStream) {
    if set.is_empty() {
        return;
    }
    let each = set.types.iter().map(|context| {
        let ty = &context.ty;
        generate_at!(first_span(ty)=> #private::Has<#ty, #private::Present>)
    });
    let default = set.default_set.map(default_set::module).map(|module| generate!(#module::Grants));
    let bounds = each.chain(default);
    let caller = syn::Lifetime::new(&format!("'{CALLER}"), Span::mixed_site());
    add_predicates(sig, generate!(for<#caller> #private::Caller<#caller>: #(#bounds)+*));
}

/// Adds the type parameter that carries the callers' proof.
pub(crate) fn demand(sig: &mut Signature, plan: &Plan) {
    if !matches!(plan.check, Check::Callers | Check::Trait) {
        return;
    }
    let private = &plan.private;
    let proof = add_parameter(sig);
    let listed = plan.needed.types.iter().map(|context| {
        let ty = &context.ty;
        generate_at!(first_span(ty)=> #private::AddToTheTraitsContextList<#ty>)
    });
    let default =
        plan.needed.default_set.map(default_set::module).map(|module| generate!(#module::Listed));
    let listed = listed.chain(default);
    add_predicates(sig, generate!(#proof: #private::Proofs #(+ #listed)*));
    if plan.check == Check::Callers {
        add_predicates(sig, demands(&plan.needed, &proof, private));
    }
}

pub(crate) fn add_parameter(sig: &mut Signature) -> Ident {
    let proof = Ident::new(PROOF, Span::mixed_site());
    sig.generics.params.push(GenericParam::Type(proof.clone().into()));
    let brackets = sig.ident.span();
    sig.generics.lt_token.get_or_insert(Token![<](brackets));
    sig.generics.gt_token.get_or_insert(Token![>](brackets));
    CaptureProof(proof.clone()).visit_return_type_mut(&mut sig.output);
    proof
}

/// One clause for each type, which gives a shorter error than one for the list.
fn demands(needed: &TypeSet, proof: &Ident, private: &TokenStream) -> TokenStream {
    let types: Vec<&syn::Type> = needed.types.iter().map(|context| &context.ty).collect();
    let mut clauses = TokenStream::new();
    if !types.is_empty() {
        let tail = if needed.default_set.is_some() {
            generate!(#private::DefaultSet)
        } else {
            generate!(())
        };
        let list = type_list(&types, tail);
        clauses.extend(generate!(#list: #private::ListTheSameTypesAsTheTrait<#proof>,));
    }
    let mut rest = proof.to_token_stream();
    for ty in types {
        clauses.extend(generate_at!(first_span(ty)=> #private::Itself<#ty>: #private::InScope<<#rest as #private::Proofs>::First>,));
        rest = generate!(<#rest as #private::Proofs>::Rest);
    }
    let default = needed.default_set.map(default_set::module);
    // A callee with the default set alone takes this part of the proof for its own.
    let listed = default
        .as_ref()
        .filter(|_| !needed.types.is_empty())
        .map(|module| generate!(#rest: #module::Listed,));
    clauses
        .extend(default.map(|module| generate!(#module::Types: #private::Needs<#rest>, #listed)));
    clauses
}

pub(crate) fn add_predicates(sig: &mut Signature, predicates: TokenStream) {
    let parsed = Punctuated::<WherePredicate, Token![,]>::parse_terminated.parse2(predicates);
    let clause = sig.generics.make_where_clause();
    clause.predicates.extend(parsed.expect("context types were parsed as types"));
}

/// `use<..>` must list every type parameter.
struct CaptureProof(Ident);

impl VisitMut for CaptureProof {
    fn visit_precise_capture_mut(&mut self, capture: &mut PreciseCapture) {
        capture.params.push(CapturedParam::Ident(self.0.clone()));
    }
}

/// A call whose panic is reported at the user's own line, which takes the user's own span.
pub(crate) fn call_at(
    span: Span,
    receiver: &Ident,
    method: &str,
    ty: &impl ToTokens,
    argument: &TokenStream,
) -> TokenStream {
    let method = Ident::new(method, span);
    quote_spanned!(span=> #receiver.#method::<#ty>(#argument))
}
