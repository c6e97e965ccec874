//! Questions about parsed code.

use proc_macro2::Ident;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, GenericArgument, Meta, Pat, Path, PathArguments, Token, Type};

pub(crate) fn last_name(path: &Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

pub(crate) fn path_names(path: &Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

pub(crate) fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|segment| segment.ident == name)
}

/// What decides whether an item exists: each `cfg`, and the `cfg`s inside each `cfg_attr`.
pub(crate) fn cfg_attributes(attributes: &[Attribute]) -> Vec<Attribute> {
    fn conditions(meta: &Meta) -> Option<Meta> {
        if !meta.path().is_ident("cfg_attr") {
            return meta.path().is_ident("cfg").then(|| meta.clone());
        }
        let mut list = meta.require_list().ok()?.clone();
        let all = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()?;
        let (predicate, kept): (_, Vec<Meta>) =
            (all.first()?, all.iter().skip(1).filter_map(conditions).collect());
        list.tokens = quote::quote!(#predicate, #(#kept),*);
        (!kept.is_empty()).then_some(Meta::List(list))
    }

    attributes
        .iter()
        .filter_map(|it| Some(Attribute { meta: conditions(&it.meta)?, ..it.clone() }))
        .collect()
}

pub(crate) fn starts_uppercase(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether an item nested in the function could not use `name`. An impl's parameters are out of
/// sight, so any single capital counts.
pub(crate) fn may_be_generic(name: &Ident, sig: &syn::Signature) -> bool {
    let text = name.to_string();
    text == "Self"
        || text == "_"
        || (text.len() == 1 && starts_uppercase(&text))
        || sig.generics.type_params().any(|param| param.ident == *name)
        || sig.generics.lifetimes().any(|param| param.lifetime.ident == *name)
}

/// Looks through parentheses, and the invisible groups that `macro_rules!` adds.
pub(crate) fn plain_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => plain_type(&group.elem),
        Type::Paren(paren) => plain_type(&paren.elem),
        ty => ty,
    }
}

pub(crate) fn plain_expr(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => plain_expr(&group.expr),
        Expr::Paren(paren) => plain_expr(&paren.expr),
        expr => expr,
    }
}

pub(crate) fn plain_expr_mut(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Group(group) => plain_expr_mut(&mut group.expr),
        Expr::Paren(paren) => plain_expr_mut(&mut paren.expr),
        expr => expr,
    }
}

pub(crate) fn as_variable(expr: &Expr) -> Option<&Ident> {
    match plain_expr(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The path of the function that `expr` calls, as names.
pub(crate) fn callee_names(expr: &Expr) -> Vec<String> {
    match plain_expr(expr) {
        Expr::Call(call) => match plain_expr(&call.func) {
            Expr::Path(function) => path_names(&function.path),
            _ => Vec::new(),
        },
        Expr::MethodCall(call) => vec![call.method.to_string()],
        _ => Vec::new(),
    }
}

pub(crate) fn ends_with(names: &[String], suffix: &[&str]) -> bool {
    names.len() >= suffix.len() && names[names.len() - suffix.len()..] == *suffix
}

/// Splits `Wrapper<T>` into its name and `T`.
pub(crate) fn wrapped_type(ty: &Type) -> Option<(&Ident, &Type)> {
    let Type::Path(path) = plain_type(ty) else { return None };
    let segment = path.path.segments.last()?;
    let PathArguments::AngleBracketed(generics) = &segment.arguments else { return None };
    match generics.args.first() {
        Some(GenericArgument::Type(inner)) if generics.args.len() == 1 => {
            Some((&segment.ident, inner))
        }
        _ => None,
    }
}

pub(crate) fn pattern_names(pattern: &Pat) -> Vec<Ident> {
    struct Names(Vec<Ident>);
    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            self.0.push(binding.ident.clone());
            visit::visit_pat_ident(self, binding);
        }
        fn visit_expr(&mut self, _: &Expr) {}
    }

    let mut names = Names(Vec::new());
    names.visit_pat(pattern);
    names.0
}

/// Whether `ty` is the single word `name`.
pub(crate) fn is_just<N: ?Sized>(ty: &Type, name: &N) -> bool
where
    Ident: PartialEq<N>,
{
    matches!(plain_type(ty), Type::Path(path) if path.qself.is_none() && path.path.is_ident(name))
}

pub(crate) fn is_unbound(attribute: &Attribute) -> bool {
    attribute.path().is_ident("unbound")
}

pub(crate) fn is_marked_unbound(expr: &Expr) -> bool {
    [expr, plain_expr(expr)].into_iter().flat_map(attributes).any(is_unbound)
}

macro_rules! attributes_of {
    ($($variant:ident)*) => {
        fn attributes(expr: &Expr) -> &[Attribute] {
            match expr {
                $(Expr::$variant(expr) => &expr.attrs,)*
                _ => &[],
            }
        }
    };
}
attributes_of! {
    Array Async Await Block Call Cast Closure Const Field ForLoop If Index Loop Macro Match
    MethodCall Paren Path Reference Repeat Return Struct Try Tuple Unsafe While
}
