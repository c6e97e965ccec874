//! Tells the type of an `init` from how it is written. The compiler confirms every guess.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{Expr, FnArg, Lit, Pat, Path, PathArguments, Signature, Type};

use super::default_set;
use crate::names::{PRIMITIVES, SHARING, TYPED_BY_USE, UNTELLABLE, UNWRAPPING};
use crate::parse::arguments::InitArg;
use crate::parse::types::ContextType;
use crate::syntax::{
    as_variable, callee_names, compact, first_span, generate_at, plain_expr, plain_type,
    starts_uppercase, wrapped_type,
};

pub(crate) struct Init {
    /// The type that is installed.
    pub(crate) ty: Type,
    pub(crate) expr: Expr,
    pub(crate) source: TypeSource,
    /// For an `own`, the type of the value inside the `Owned`.
    pub(crate) owned: Option<Type>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TypeSource {
    Stated,
    Guessed,
    /// The crate's single default context.
    Default,
    /// The expression is a `Ref<T>` or converts to one, and the value in it is shared.
    Shared,
}

impl Init {
    pub(crate) fn new(
        InitArg { stated, expr, own }: InitArg,
        sig: &Signature,
        private: &TokenStream,
    ) -> Self {
        let param = parameter_type(&expr, sig)
            .map(|param| Param { shared: param.shared.filter(|_| own.is_none()), ..param });
        let (ty, source) = match (stated, param) {
            (Some(stated), Some(Param { shared: Some(inner), .. }))
                if compact(&stated) == compact(&inner) =>
            {
                (stated, TypeSource::Shared)
            }
            (Some(stated), _) => (stated, TypeSource::Stated),
            (None, Some(Param { shared: Some(inner), .. })) => (inner, TypeSource::Shared),
            (None, Some(Param { ty, .. })) => (ty, TypeSource::Guessed),
            (None, None) => match guess(&expr) {
                Some(ty) => (ty, TypeSource::Guessed),
                None => (default_set::single_type(first_span(&expr)), TypeSource::Default),
            },
        };
        let span = first_span(&ty);
        let (ty, owned) = match (own, source) {
            (None, _) => (ty, None),
            (Some(_), TypeSource::Default) => {
                let owned = named_type(&generate_at!(span=> <#ty as #private::IsOwned>::Value));
                (ty, Some(owned))
            }
            (Some(_), _) => (named_type(&generate_at!(span=> #private::Owned<#ty>)), Some(ty)),
        };
        Self { ty, expr, source, owned }
    }

    /// The installed type, spelled as a user who declares it would spell it.
    pub(crate) fn context_type(&self) -> ContextType {
        let mut context = ContextType::new(self.ty.clone());
        if self.owned.is_some() {
            context.path = Some(context.name.clone());
        }
        context
    }

    /// Whether the expression takes its type from where it is used, as `x.into()` does.
    pub(crate) fn needs_expected_type(&self) -> bool {
        let callee = callee_names(peel(&self.expr));
        self.source == TypeSource::Default
            && callee.last().is_some_and(|name| TYPED_BY_USE.contains(&name.as_str()))
    }
}

/// Looks through what only waits for a value or unwraps it.
fn peel(expr: &Expr) -> &Expr {
    match plain_expr(expr) {
        Expr::Await(awaited) => peel(&awaited.base),
        Expr::Try(tried) => peel(&tried.expr),
        Expr::MethodCall(call) if UNWRAPPING.iter().any(|name| call.method == name) => {
            peel(&call.receiver)
        }
        expr => expr,
    }
}

struct Param {
    ty: Type,
    shared: Option<Type>,
}

/// For `name` and `name.clone()`, where `name` is a parameter or the field of an extractor.
fn parameter_type(expr: &Expr, sig: &Signature) -> Option<Param> {
    let (name, cloned) = match plain_expr(expr) {
        Expr::MethodCall(call) if call.method == "clone" => (as_variable(&call.receiver)?, true),
        expr => (as_variable(expr)?, false),
    };
    let binds = |pattern: &Pat| matches!(pattern, Pat::Ident(binding) if binding.ident == *name);
    sig.inputs.iter().find_map(|input| {
        let FnArg::Typed(param) = input else {
            return (name == "self" && cloned)
                .then(|| Param { ty: named_type(&Ident::new("Self", name.span())), shared: None });
        };
        let ty = match plain_type(&param.ty) {
            Type::Reference(reference) if cloned => &*reference.elem,
            ty => ty,
        };
        let wrapped = wrapped_type(ty);
        let shared =
            wrapped.filter(|(wrapper, _)| SHARING.iter().any(|sharing| wrapper == sharing));
        let ty = match &*param.pat {
            pattern if binds(pattern) => ty,
            Pat::TupleStruct(extractor)
                if extractor.elems.len() == 1 && binds(&extractor.elems[0]) =>
            {
                wrapped?.1
            }
            _ => return None,
        };
        crate::parse::types::check_context_type(ty).ok()?;
        Some(Param { ty: ty.clone(), shared: shared.map(|(_, inner)| inner.clone()) })
    })
}

fn named_type(path: &impl ToTokens) -> Type {
    syn::parse2(path.to_token_stream()).unwrap_or_else(|_| Type::Verbatim(path.to_token_stream()))
}

fn guess(expr: &Expr) -> Option<Type> {
    let (qself, path) = match peel(expr) {
        Expr::Struct(literal) => (&literal.qself, &literal.path),
        Expr::Path(path) => (&path.qself, &path.path),
        Expr::Call(call) => match plain_expr(&call.func) {
            Expr::Path(path) => (&path.qself, &path.path),
            _ => return None,
        },
        Expr::Lit(literal) => return literal_type(&literal.lit),
        Expr::Cast(cast) => return Some((*cast.ty).clone()),
        _ => return None,
    };
    let ty = match qself {
        Some(qself) => (*qself.ty).clone(),
        None => named_type(&type_in(path, matches!(peel(expr), Expr::Path(_)))?),
    };
    crate::parse::types::check_context_type(&ty).ok().map(|()| ty)
}

fn literal_type(literal: &Lit) -> Option<Type> {
    let name = match literal {
        Lit::Str(_) => return Some(named_type(&generate_at!(literal.span()=> &'static str))),
        Lit::Bool(_) => "bool",
        Lit::Char(_) => "char",
        _ => literal.suffix(),
    };
    PRIMITIVES.contains(&name).then(|| named_type(&Ident::new(name, literal.span())))
}

/// `module::Type` from `module::Type`, `module::Type::Variant` or `module::Type::function`.
fn type_in(path: &Path, is_bare: bool) -> Option<Path> {
    let is_type = |name: &str| starts_uppercase(name) || PRIMITIVES.contains(&name);
    let names = crate::syntax::path_names(path);
    let index = match names.as_slice() {
        [.., owner, _] if is_type(owner) => names.len() - 2,
        // A constant, whose name says nothing of its type.
        [.., last] if is_bare && last.len() > 1 && !last.contains(char::is_lowercase) => {
            return None;
        }
        [.., last] if starts_uppercase(last) => names.len() - 1,
        _ => return None,
    };
    let has_arguments = !matches!(path.segments[index].arguments, PathArguments::None);
    if UNTELLABLE.contains(&names[index].as_str()) && !has_arguments {
        return None;
    }
    Some(Path {
        leading_colon: path.leading_colon,
        segments: path.segments.iter().take(index + 1).cloned().collect(),
    })
}
