//! Refuses a `#[context]` parameter that another macro would get wrong.
//!
//! A cache that does not see the parameter gives one request's result to the next. A macro that
//! does see it takes it for an argument, and passes one that the function no longer has.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, LitStr, PatType, Stmt};

use crate::errors::Errors;
use crate::names;
use crate::parse::annotations::{Annotations, Part};
use crate::parse::item::Function;
use crate::parse::parameters;
use crate::syntax::{
    any_ident, is_generated, is_punct, is_word, last_name, mentions, mentions_variable,
    pattern_names,
};

/// What to do when a macro has expanded before ours, and should have come after.
pub(crate) const GO_FIRST: &str = "put `#[with_context]` above that macro. If it writes the callers, add `check = runtime` too, and run `cargo context check`";

/// `were_in_signature` says that the macros above ours have seen the parameters.
pub(crate) fn check_parameters(
    function: &Function,
    annotations: &Annotations,
    were_in_signature: bool,
    errors: &mut Errors,
) {
    let params = parameters::written(annotations);
    if params.is_empty() {
        return;
    }
    let is_too_late = were_in_signature && is_written_by_cache(function);
    let key = coming_cache_key(function).or_else(|| written_cache_key(function));
    let is_in_key = |param: &PatType| {
        pattern_names(&param.pat).iter().any(|name| mentions_variable(&key, name))
    };
    for param in &params {
        if is_too_late {
            errors.at(param, "a `#[context]` parameter gets into the cache key only by name: put `#[with_context]` above the caching macro, and use the parameter in its `convert`");
        } else if key.is_some() && !is_in_key(param) {
            errors.at(param, "this `#[context]` parameter is not in the cache key, so one request would get another's result: use it in the cache's `convert`, or pass it as an ordinary argument");
        } else if were_in_signature
            && !annotations.has(Part::Unseen)
            && has_written_caller(function)
        {
            errors.at(
                param,
                format!(
                    "another macro took this `#[context]` parameter for an argument: {GO_FIRST}"
                ),
            );
        }
    }
}

/// Whether a caching macro has already been at `function`.
pub(crate) fn is_written_by_cache(function: &Function) -> bool {
    function.sig.ident.to_string().starts_with(names::MEMOIZED_PREFIX)
        || function.body.as_ref().is_ok_and(|body| mentions(&body.content, &[names::CACHED_RESULT]))
}

/// The code that computes the key of a cache among the attributes. Without such code it is empty.
fn coming_cache_key(function: &Function) -> Option<TokenStream> {
    let is_cache =
        |attribute: &&Attribute| names::CACHING.contains(&last_name(attribute.path()).as_str());
    let cache = function.attrs.iter().find(is_cache)?;
    let options = cache.meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
    let value = options.into_iter().skip_while(|token| !is_word(token, names::KEY_OPTION)).skip(2);
    let value: TokenStream = value.take_while(|token: &TokenTree| !is_punct(token, ',')).collect();
    // The code may be written in quotes.
    Some(syn::parse2(value.clone()).and_then(|text: LitStr| text.parse()).unwrap_or(value))
}

/// The same, from the body that the cache wrote, which shows it under any name that it was imported by.
fn written_cache_key(function: &Function) -> Option<TokenStream> {
    let body = function.body.as_ref().ok()?;
    if !mentions(&body.content, &[names::CACHED_RESULT]) {
        return None;
    }
    let keys = body.statements()?.into_iter().filter_map(|statement| match statement {
        Stmt::Local(local) if mentions(&local.pat, &[names::CACHED_KEY]) => local.init,
        _ => None,
    });
    Some(keys.map(|key| key.expr.into_token_stream()).collect())
}

/// Whether bon or async-graphql has written code that calls `function`.
fn has_written_caller(function: &Function) -> bool {
    let has_generated = |tokens: &dyn ToTokens, name: &str| {
        any_ident(&tokens, |ident| ident == name && is_generated(ident))
    };
    let is_from_builder = |attribute: &Attribute| {
        names::BUILDER_LINTS.iter().all(|lint| has_generated(attribute, lint))
    };
    function.attrs.iter().any(is_from_builder) || has_generated(&function.sig, names::GRAPHQL)
}
