//! The where-clauses that demand context of callers and grant it to a body.
//!
//! A *grant* lets the body use a type. A *demand* makes each caller have that type: it adds a
//! hidden type parameter, the *proof*, which the compiler can infer only where there is a grant.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{
    CapturedParam, GenericParam, PreciseCapture, PredicateType, Signature, Token, Type,
    TypeParamBound, WherePredicate,
};

use crate::parse::types::TypeSet;
use crate::plan::default_set;
use crate::plan::{Check, Plan};
use crate::syntax::{first_span, generate, generate_at, type_list};

/// The type parameter. Compilers that can't explain a missing context name it instead.
pub(crate) const PROOF: &str = "__MissingContext";
/// The lifetime in a grant.
pub(crate) const CALLER: &str = "__caller";

pub(crate) fn list_of(set: &TypeSet) -> TokenStream {
    let types: Vec<&Type> = set.types.iter().map(|context| &context.ty).collect();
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
    add_predicate(sig, generate!(for<#caller> #private::Caller<#caller>), generate!(#(#bounds)+*));
}

/// Adds the type parameter that carries the callers' proof.
pub(crate) fn demand(sig: &mut Signature, plan: &Plan) {
    if !matches!(plan.check, Check::Callers | Check::Trait) {
        return;
    }
    let private = &plan.private;
    let proof = add_parameter(sig);
    // The usual function needs one type and is in no trait. It can do without the clauses below,
    // which make a trait and its impls agree on their lists, and which are slow to check.
    if let (false, [only], None) =
        (plan.may_be_in_trait, &plan.needed.types[..], plan.needed.default_set)
    {
        add_predicate(sig, proof.to_token_stream(), generate!('static));
        return demand_one(sig, &only.ty, &proof, private);
    }
    let listed = plan.needed.types.iter().map(|context| {
        let ty = &context.ty;
        generate_at!(first_span(ty)=> #private::AddToTheTraitsContextList<#ty>)
    });
    let default =
        plan.needed.default_set.map(default_set::module).map(|module| generate!(#module::Listed));
    let listed = listed.chain(default);
    add_predicate(sig, proof.to_token_stream(), generate!(#private::Proofs #(+ #listed)*));
    if plan.check == Check::Callers {
        demand_each(sig, &plan.needed, &proof, private);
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
fn demand_each(sig: &mut Signature, needed: &TypeSet, proof: &Ident, private: &TokenStream) {
    let types: Vec<&Type> = needed.types.iter().map(|context| &context.ty).collect();
    if !types.is_empty() {
        let tail = if needed.default_set.is_some() {
            generate!(#private::DefaultSet)
        } else {
            generate!(())
        };
        let list = type_list(&types, tail);
        add_predicate(sig, list, generate!(#private::ListTheSameTypesAsTheTrait<#proof>));
    }
    let mut rest = proof.to_token_stream();
    for ty in types {
        demand_one(sig, ty, &generate!(<#rest as #private::Proofs>::First), private);
        rest = generate!(<#rest as #private::Proofs>::Rest);
    }
    if let Some(module) = needed.default_set.map(default_set::module) {
        add_predicate(sig, generate!(#module::Types), generate!(#private::Needs<#rest>));
        // A callee with the default set alone takes this part of the proof for its own.
        if !needed.types.is_empty() {
            add_predicate(sig, rest, generate!(#module::Listed));
        }
    }
}

fn demand_one(sig: &mut Signature, ty: &Type, proof: &impl ToTokens, private: &TokenStream) {
    let span = first_span(ty);
    add_predicate(
        sig,
        generate_at!(span=> #private::Itself<#ty>),
        generate_at!(span=> #private::InScope<#proof>),
    );
}

/// Both sides stay tokens. Parsing them would be a third of the attribute's work.
pub(crate) fn add_predicate(sig: &mut Signature, ty: TokenStream, bounds: TokenStream) {
    let predicate = PredicateType {
        attrs: Vec::new(),
        lifetimes: None,
        colon_token: Token![:](Span::mixed_site()),
        bounded_ty: Type::Verbatim(ty),
        bounds: [TypeParamBound::Verbatim(bounds)].into_iter().collect(),
    };
    sig.generics.make_where_clause().predicates.push(WherePredicate::Type(predicate));
}

/// `use<..>` must list every type parameter.
struct CaptureProof(Ident);

impl VisitMut for CaptureProof {
    fn visit_precise_capture_mut(&mut self, capture: &mut PreciseCapture) {
        capture.params.push(CapturedParam::Ident(self.0.clone()));
    }
}

/// Writes a method call with the user's `span`, so that a panic in it is reported at the user's
/// line.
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
