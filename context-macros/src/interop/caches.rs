//! Macros that remember a function's result by its arguments.
//!
//! Context that is not in the key would give one request's result to the next, so it is refused.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Attribute, ItemFn, LitStr, Pat, Stmt};

use crate::errors::Errors;
use crate::parse::annotations::{Annotations, Part};
use crate::parse::item::Function;
use crate::parse::parameters;
use crate::parse::types::ContextType;
use crate::plan::Plan;
use crate::syntax::{
    compact, generate, is_punct, is_word, last_name, mentions, mentions_variable, pattern_names,
};

/// These remember a result by the function's arguments.
const CACHING: &[&str] = &["cached", "concurrent_cached", "io_cached", "memoize", "once"];
/// Their option that computes the key.
const KEY_OPTION: &str = "convert";
/// Variables in the bodies that `cached`'s macros write. `#[once]` has no key.
const CACHED_KEY: &str = "__cached_key";
const CACHED_RESULT: &str = "__cached_result";
/// Ends the name of the function to which they move the user's body.
const UNCACHED_SUFFIX: &str = "_no_cache";
/// Starts the name of the function to which `#[memoize]` moves it.
const MEMOIZED_PREFIX: &str = "memoized_original_";

/// `were_in_signature` says that the macros above ours have seen the parameters.
pub(crate) fn check_parameters(
    function: &Function,
    annotations: &Annotations,
    were_in_signature: bool,
    errors: &mut Errors,
) {
    if !annotations.has(Part::Params) {
        return;
    }
    let is_too_late = were_in_signature && is_written_by_cache(function);
    let key = cache_key(function);
    for param in &parameters::written(annotations) {
        if is_too_late {
            errors.at(param, "a `#[context]` parameter gets into the cache key only by name: put `#[with_context]` above the caching macro, and use the parameter in its `convert`");
        } else if key.as_ref().is_some_and(|key| !uses(key, &param.pat)) {
            errors.at(param, "this `#[context]` parameter is not in the cache key, so one request would get another's result: use it in the cache's `convert`, or pass it as an ordinary argument");
        }
    }
}

/// Each type that a cached function lists must be in its key, as a parameter or by `context!`.
pub(crate) fn check_listed_types(function: &Function, plan: &Plan, errors: &mut Errors) {
    let Some(key) = cache_key(function) else { return };
    let text = compact(&key);
    for listed in &plan.needed.types {
        let name = &listed.name;
        let is_parameter =
            plan.params.iter().any(|param| ContextType::new(param.ty.clone()).looks_like(listed));
        let mut before_name = text
            .match_indices(name.as_str())
            .filter(|(at, _)| text[at + name.len()..].starts_with([')', '>']));
        let is_read = before_name.any(|(at, _)| text[..at].ends_with(['(', '<', ':']));
        if !is_parameter && !is_read {
            errors.at(&listed.ty, format!("`{name}` is not in the cache key of `{}`, so one request would get another's result: take it as a `#[context]` parameter, and use that in the cache's `convert`", function.sig.ident));
        }
    }
    if let Some(span) = plan.needed.default_set {
        errors.push(syn::Error::new(span, "the default set is not in the cache key, so one request would get another's result: take each type that this needs as a `#[context]` parameter, and use those in the cache's `convert`"));
    }
}

fn uses(key: &TokenStream, pattern: &Pat) -> bool {
    pattern_names(pattern).iter().any(|name| mentions_variable(key, name))
}

/// The code that computes the key, or `None` if the function is not cached.
fn cache_key(function: &Function) -> Option<TokenStream> {
    let is_memoized = function.sig.ident.to_string().starts_with(MEMOIZED_PREFIX);
    coming_cache_key(function)
        .or_else(|| written_cache_key(function))
        .or_else(|| is_memoized.then(TokenStream::new))
}

/// Whether a caching macro has already rewritten `function`.
fn is_written_by_cache(function: &Function) -> bool {
    function.sig.ident.to_string().starts_with(MEMOIZED_PREFIX)
        || function.body.as_ref().is_ok_and(|body| mentions(&body.content, &[CACHED_RESULT]))
}

/// The code that computes the key of a cache among the attributes. Without such code it is empty.
fn coming_cache_key(function: &Function) -> Option<TokenStream> {
    let is_cache = |attribute: &&Attribute| CACHING.contains(&last_name(attribute.path()).as_str());
    let cache = function.attrs.iter().find(is_cache)?;
    let options = cache.meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
    let value = options.into_iter().skip_while(|token| !is_word(token, KEY_OPTION)).skip(2);
    let value: TokenStream = value.take_while(|token: &TokenTree| !is_punct(token, ',')).collect();
    // The code may be written in quotes.
    Some(syn::parse2(value.clone()).and_then(|text: LitStr| text.parse()).unwrap_or(value))
}

/// The same, from the body that the cache wrote, which shows it under any name that it was imported by.
fn written_cache_key(function: &Function) -> Option<TokenStream> {
    let body = function.body.as_ref().ok()?;
    if !mentions(&body.content, &[CACHED_RESULT]) {
        return None;
    }
    let keys = body.statements()?.into_iter().filter_map(|statement| match statement {
        Stmt::Local(local) if mentions(&local.pat, &[CACHED_KEY]) => local.init,
        _ => None,
    });
    Some(keys.map(|key| key.expr.into_token_stream()).collect())
}

/// Gives the body that a cache has nested in `outer` the parameters that are in its key.
pub(crate) fn annotate_uncached(
    outer: &mut Function,
    annotations: &Annotations,
    private: &TokenStream,
) {
    if !annotations.has(Part::Params) || !is_written_by_cache(outer) {
        return;
    }
    let Some(mut statements) = outer.body.as_ref().ok().and_then(|body| body.statements()) else {
        return;
    };
    // The outer function has installed the values already.
    let mut inner = annotations.clone();
    inner.remove(Part::Entry);
    inner.remove(Part::TraitImpl);
    let mut annotate = AnnotateUncached(inner.to_attribute(private));
    statements.iter_mut().for_each(|statement| annotate.visit_stmt_mut(statement));
    outer.set_statements(&statements);
}

struct AnnotateUncached(syn::Attribute);

impl VisitMut for AnnotateUncached {
    fn visit_item_fn_mut(&mut self, function: &mut ItemFn) {
        let is_annotated =
            function.attrs.iter().any(|attribute| Annotations::left_in(attribute).is_some());
        if !is_annotated && function.sig.ident.to_string().ends_with(UNCACHED_SUFFIX) {
            function.attrs.push(self.0.clone());
        }
    }
}

/// Empties the body that a cache wrote, after an error has been reported. That body uses the
/// `#[context]` parameters as arguments, and would add errors that only confuse.
pub(crate) fn drop_cached_body(function: &mut Function) {
    if let (true, Ok(body)) = (is_written_by_cache(function), &mut function.body) {
        body.content = generate!(loop {});
    }
}
