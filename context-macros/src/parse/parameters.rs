//! `#[context]` parameters.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, FnArg, GenericParam, Meta, Pat, PatType, Result, Signature, Token, Type,
    WherePredicate,
};

use super::annotations::{Annotations, Part};
use super::item::Function;
use super::types::check_context_type;
use crate::errors::Errors;
use crate::names;
use crate::syntax::{
    any_ident, compact, is_just, last_name, pattern_names, plain_type, wrapped_type,
};

pub(crate) struct ContextParam {
    pub(crate) attrs: Vec<Attribute>,
    pub(crate) pattern: Pat,
    /// The `T` of `&T` or `Option<&T>`.
    pub(crate) ty: Type,
    pub(crate) optional: bool,
}

impl ContextParam {
    pub(crate) fn names(&self) -> Vec<Ident> {
        pattern_names(&self.pattern)
    }
}

fn is_marker(attribute: &Attribute) -> bool {
    attribute.path().is_ident("context")
}

/// The positions of the marked parameters.
pub(crate) fn positions(sig: &Signature) -> Vec<usize> {
    let is_marked =
        |input: &FnArg| matches!(input, FnArg::Typed(param) if param.attrs.iter().any(is_marker));
    sig.inputs.iter().enumerate().filter(|(_, input)| is_marked(input)).map(|(at, _)| at).collect()
}

/// Moves the marked parameters from the signature into `annotations`.
pub(crate) fn take(function: &mut Function, annotations: &mut Annotations, errors: &mut Errors) {
    let mut taken = TokenStream::new();
    let mut kept = Punctuated::new();
    // rstest has a `#[context]` of its own, for a value of its own type.
    let is_rstest = function.has_attribute(names::HAS_OWN_CONTEXT_PARAMETER);
    for mut input in std::mem::take(&mut function.sig.inputs).into_pairs() {
        match input.value_mut() {
            FnArg::Receiver(receiver) if receiver.attrs.iter().any(is_marker) => {
                receiver.attrs.retain(|attribute| !is_marker(attribute));
                errors.at(receiver, "`self` can't come from the context: remove `#[context]`");
            }
            FnArg::Typed(param)
                if is_rstest
                    && matches!(plain_type(&param.ty), Type::Path(ty) if last_name(&ty.path).ends_with("Context")) =>
                {}
            FnArg::Typed(param) if param.attrs.iter().any(is_marker) => {
                for marker in param.attrs.iter().filter(|attribute| is_marker(attribute)) {
                    if !matches!(marker.meta, Meta::Path(_)) {
                        errors.at(marker, "`#[context]` takes no arguments: for a value that may be missing, write `Option<&T>`");
                    }
                }
                param.attrs.retain(|attribute| !is_marker(attribute));
                errors.keep(validate(param.clone()));
                taken.extend(quote!(#param,));
                continue;
            }
            _ => {}
        }
        kept.extend([input]);
    }
    function.sig.inputs = kept;
    if !taken.is_empty() {
        forget_lifetimes_of(&taken, &mut function.sig);
        annotations.add(Part::Params, taken);
    }
}

pub(crate) fn written(annotations: &Annotations) -> Vec<PatType> {
    let inputs =
        Punctuated::<FnArg, Token![,]>::parse_terminated.parse2(annotations.tokens(Part::Params));
    let typed = inputs.into_iter().flatten().filter_map(|input| match input {
        FnArg::Typed(param) => Some(param),
        FnArg::Receiver(_) => None,
    });
    typed.collect()
}

/// `take` has reported the ones that are left out.
pub(crate) fn valid(annotations: &Annotations) -> Vec<ContextParam> {
    written(annotations).into_iter().filter_map(|param| validate(param).ok()).collect()
}

fn referent(ty: &Type) -> Option<&syn::TypeReference> {
    match plain_type(ty) {
        Type::Reference(reference) => Some(reference),
        _ => None,
    }
}

fn validate(param: PatType) -> Result<ContextParam> {
    let option = wrapped_type(&param.ty).filter(|(name, _)| *name == "Option");
    let inner = option.map_or(&*param.ty, |(_, inner)| inner);
    let Some(reference) = referent(inner) else {
        let ty = compact(inner);
        let message =
            format!("a `#[context]` parameter is a reference: write `&{ty}` or `Option<&{ty}>`");
        return Err(Error::new_spanned(&param.ty, message));
    };
    if reference.mutability.is_some() {
        let ty = compact(&reference.elem);
        let message = format!(
            "context values are shared: write `&{ty}`, and put a `Mutex` or `OnceLock` inside it"
        );
        return Err(Error::new_spanned(reference, message));
    }
    if let Some(lifetime) =
        reference.lifetime.as_ref().filter(|lifetime| lifetime.ident == "static")
    {
        let message = "a `#[context]` parameter lasts only for the call: remove `'static`, or keep the `Ref` that `context!` returns";
        return Err(Error::new_spanned(lifetime, message));
    }
    if is_just(&reference.elem, "str") {
        return Err(Error::new_spanned(
            reference,
            "a context is found by its type: wrap the text in a struct of your own",
        ));
    }
    check_context_type(&reference.elem)?;
    Ok(ContextParam {
        ty: (*reference.elem).clone(),
        optional: option.is_some(),
        attrs: param.attrs,
        pattern: *param.pat,
    })
}

/// `#[async_trait]` names every elided lifetime. Those of the parameters that left must go too, or
/// an impl would not match its trait.
fn forget_lifetimes_of(taken: &TokenStream, sig: &mut Signature) {
    let rest = (sig.inputs.to_token_stream(), sig.output.to_token_stream());
    let is_gone = |lifetime: &syn::Lifetime| {
        let used_in = |tokens| any_ident(tokens, |ident| *ident == lifetime.ident);
        lifetime.ident.to_string().starts_with("life")
            && used_in(taken)
            && !used_in(&rest.0)
            && !used_in(&rest.1)
    };
    let generics = &mut sig.generics;
    generics.params = std::mem::take(&mut generics.params)
        .into_iter()
        .filter(|param| !matches!(param, GenericParam::Lifetime(param) if is_gone(&param.lifetime)))
        .collect();
    if let Some(clause) = &mut generics.where_clause {
        clause.predicates = std::mem::take(&mut clause.predicates)
            .into_iter()
            .filter(|bound| !matches!(bound, WherePredicate::Lifetime(bound) if is_gone(&bound.lifetime)))
            .collect();
    }
}
