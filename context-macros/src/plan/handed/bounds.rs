//! What a signature says of a parameter's type, if a wrapper can promise all of it.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::visit::{self, Visit};
use syn::{
    GenericArgument, PathArguments, Signature, TraitBound, Type, TypeParamBound, TypePath,
    WherePredicate,
};

use super::uses::each_mention;
use crate::names::{AUTO_TRAITS, OTHER_MARKERS};
use crate::syntax::{flatten, is_just, is_punct, is_word, last_name, mentions, plain_type};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Fn,
    FnMut,
    FnOnce,
}

#[derive(Clone)]
pub(crate) struct Callable {
    pub(crate) bound: TraitBound,
    pub(crate) kind: Kind,
    pub(crate) is_async: bool,
    pub(crate) inputs: Vec<Type>,
    pub(super) output: Option<Type>,
}

pub(super) enum Work {
    Future,
    IntoFuture,
    Closure(Box<Callable>),
}

pub(super) struct Bounds {
    pub(super) work: Work,
    pub(super) has_lifetime: bool,
    markers: Vec<TraitBound>,
}

impl Bounds {
    /// For an `impl`, a `dyn`, or a generic that nothing but this parameter names.
    pub(super) fn of(ty: &Type, sig: &Signature, body: &TokenStream) -> Option<Self> {
        let written = match plain_type(ty) {
            Type::ImplTrait(opaque) => opaque.bounds.iter().cloned().collect(),
            Type::TraitObject(object) => object.bounds.iter().cloned().collect(),
            Type::Path(path) if path.qself.is_none() => {
                let name = path.path.get_ident()?;
                let declared = declared_bounds(name, sig)?;
                let is_work = declared.iter().any(|bound| work_of(bound).is_some());
                (is_work && is_named_once(name, sig, body)).then_some(declared)?
            }
            _ => return None,
        };
        let (mut work, mut has_lifetime, mut markers) = (None, false, Vec::new());
        for bound in written {
            match bound {
                TypeParamBound::Lifetime(lifetime) => has_lifetime |= lifetime.ident != "_",
                TypeParamBound::Trait(marker) if is_marker(&marker) => markers.push(marker),
                other if work.is_none() => work = Some(work_of(&other)?),
                _ => return None,
            }
        }
        Some(Self { work: work?, has_lifetime, markers })
    }

    pub(super) fn has(&self, marker: &str) -> bool {
        self.markers.iter().any(|bound| last_name(&bound.path) == marker)
    }

    pub(super) fn auto_traits(&self) -> Vec<TraitBound> {
        let is_auto = |bound: &&TraitBound| AUTO_TRAITS.contains(&last_name(&bound.path).as_str());
        self.markers.iter().filter(is_auto).cloned().collect()
    }

    pub(super) fn callable(&self) -> Option<Callable> {
        match &self.work {
            Work::Closure(callable) => Some((**callable).clone()),
            _ => None,
        }
    }
}

fn is_marker(bound: &TraitBound) -> bool {
    [AUTO_TRAITS, OTHER_MARKERS].concat().contains(&last_name(&bound.path).as_str())
}

fn work_of(bound: &TypeParamBound) -> Option<Work> {
    let TypeParamBound::Trait(bound) = bound else { return None };
    let (name, arguments) = (last_name(&bound.path), &bound.path.segments.last()?.arguments);
    if let PathArguments::Parenthesized(signature) = arguments {
        let kind = match name.trim_start_matches("Async") {
            "Fn" => Kind::Fn,
            "FnMut" => Kind::FnMut,
            "FnOnce" => Kind::FnOnce,
            _ => return None,
        };
        let inputs = signature.inputs.iter().map(|input| input.ty.clone()).collect();
        let output = match &signature.output {
            syn::ReturnType::Type(_, ty) => Some((**ty).clone()),
            syn::ReturnType::Default => None,
        };
        let (bound, is_async) =
            (TraitBound { paren_token: None, ..bound.clone() }, name.starts_with("Async"));
        return Some(Work::Closure(Box::new(Callable { bound, kind, is_async, inputs, output })));
    }
    let wrapper_keeps = |argument: &GenericArgument| match argument {
        GenericArgument::AssocType(binding) => binding.ident == "Output",
        GenericArgument::Constraint(constraint) => {
            constraint.ident == "Output" || are_kept_by_future(&constraint.bounds)
        }
        _ => false,
    };
    match (name.as_str(), arguments) {
        (_, PathArguments::AngleBracketed(list)) if !list.args.iter().all(wrapper_keeps) => None,
        ("Future", _) => Some(Work::Future),
        ("IntoFuture", _) => Some(Work::IntoFuture),
        _ => None,
    }
}

fn are_kept_by_future<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> bool {
    bounds.into_iter().all(|bound| match bound {
        TypeParamBound::Trait(bound) => is_marker(bound) && last_name(&bound.path) != "Copy",
        _ => true,
    })
}

fn predicates(sig: &Signature) -> impl Iterator<Item = &syn::PredicateType> {
    let all = sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    all.filter_map(|predicate| match predicate {
        WherePredicate::Type(predicate) => Some(predicate),
        _ => None,
    })
}

/// The bounds of one of the function's own type parameters, wherever they are written.
fn declared_bounds(name: &Ident, sig: &Signature) -> Option<Vec<TypeParamBound>> {
    let param = sig.generics.type_params().find(|param| param.ident == *name)?;
    let mut bounds: Vec<TypeParamBound> = param.bounds.iter().cloned().collect();
    for predicate in predicates(sig).filter(|predicate| is_just(&predicate.bounded_ty, name)) {
        bounds.extend(predicate.bounds.iter().cloned().map(|mut bound| {
            if let (TypeParamBound::Trait(bound), Some(_)) = (&mut bound, &predicate.lifetimes) {
                bound.lifetimes.clone_from(&predicate.lifetimes);
            }
            bound
        }));
    }
    // `#[async_trait]` adds this one to every type parameter.
    bounds.retain(
        |bound| !matches!(bound, TypeParamBound::Lifetime(it) if it.ident == "async_trait"),
    );
    Some(bounds)
}

/// Apart from its declaration and its `Output`, which a wrapper shares.
fn is_named_once(name: &Ident, sig: &Signature, body: &TokenStream) -> bool {
    let Signature { inputs, output, generics, .. } = sig;
    let inline = generics.type_params().map(|param| &param.bounds);
    let clauses = predicates(sig).map(|predicate| {
        let (ty, bounds) = (&predicate.bounded_ty, &predicate.bounds);
        let is_its_future =
            matches!(&flatten(ty)[..], [TokenTree::Ident(owner), _, _, item] if owner == name && is_word(item, "IntoFuture")) && are_kept_by_future(bounds);
        if is_just(ty, name) || is_its_future { quote!(#bounds) } else { quote!(#ty: #bounds) }
    });
    let mut count = 0;
    each_mention(
        quote!(#inputs #output #(#inline,)* #(#clauses,)* #body),
        name,
        &mut |_, after| {
            let is_output = match after {
                [colon, _, item, ..] if is_punct(colon, ':') => is_word(item, "Output"),
                [cast, rest @ ..] if is_word(cast, "as") => rest
                    .iter()
                    .skip_while(|it| !is_punct(it, '>'))
                    .nth(3)
                    .is_some_and(|it| is_word(it, "Output")),
                _ => false,
            };
            count += usize::from(!is_output);
        },
    );
    count == 1
}

fn is_static(name: &Ident, sig: &Signature) -> bool {
    let is_static =
        |it: &TypeParamBound| matches!(it, TypeParamBound::Lifetime(it) if it.ident == "static");
    declared_bounds(name, sig).is_some_and(|bounds| bounds.iter().any(is_static))
}

/// Whether a closure's signature has a lifetime that the function or its impl declares.
pub(super) fn names_outer_lifetime(callable: &Callable) -> bool {
    struct Outer<'a>(&'a TraitBound, bool);
    impl Visit<'_> for Outer<'_> {
        fn visit_lifetime(&mut self, lifetime: &syn::Lifetime) {
            let name = lifetime.ident.to_string();
            self.1 |= !(name == "static" || name == "_" || mentions(&self.0.lifetimes, &[&name]));
        }
    }

    let mut outer = Outer(&callable.bound, false);
    outer.visit_path(&callable.bound.path);
    outer.1
}

/// The names in a closure's signature that may be type parameters of an impl. `None` if the
/// signature has something that need not be `'static`.
pub(super) fn named_types(callable: &Callable, sig: &Signature) -> Option<Vec<TypePath>> {
    struct Named(Vec<TypePath>);
    impl Visit<'_> for Named {
        fn visit_type_path(&mut self, ty: &TypePath) {
            if ty.qself.is_none() && ty.path.segments.iter().all(|it| it.arguments.is_none()) {
                self.0.push(ty.clone());
            }
            visit::visit_type_path(self, ty);
        }
    }

    let mut named = Named(Vec::new());
    named.visit_path(&callable.bound.path);
    let first = |ty: &TypePath| ty.path.segments.first().map(|segment| segment.ident.clone());
    named.0.retain(|ty| !first(ty).is_some_and(|name| is_static(&name, sig)));
    let is_generic = |name: Ident| name == "Self" || declared_bounds(&name, sig).is_some();
    (!names_outer_lifetime(callable) && !named.0.iter().filter_map(first).any(is_generic))
        .then_some(named.0)
}
