//! The copy of a function that rustdoc sees.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Visibility;

use crate::parse::item::{Body, Function};
use crate::parse::types::ContextType;
use crate::plan::{Check, Plan};
use crate::syntax::generate;

/// The signature without hidden parameters, and a line about its context.
pub(super) fn as_callers_see_it(function: &Function, plan: &Plan) -> TokenStream {
    let Function { attrs, vis, sig, body } = function;
    // A line of ours would stop an impl's method from inheriting the trait's text.
    let may_inherit =
        matches!(vis, Visibility::Inherited) && body.is_ok() && !function.has_attribute(&["doc"]);
    let line = context_line(plan)
        .filter(|_| !may_inherit)
        .map(|line| generate!(#[doc = ""] #[doc = #line]));
    let body = match body {
        Ok(body) => Body { content: generate!(loop {}), ..body.clone() }.into_token_stream(),
        Err(semicolon) => semicolon.to_token_stream(),
    };
    generate!(#(#attrs)* #line #vis #sig #body)
}

fn context_line(plan: &Plan) -> Option<String> {
    let quoted = |ty: &syn::Type| format!("`{}`", ContextType::new(ty.clone()).name);
    let mut needed: Vec<String> =
        plan.needed.types.iter().map(|context| format!("`{}`", context.name)).collect();
    needed.extend(plan.needed.default_set.map(|_| "the crate's default set".to_owned()));
    let optional = plan.params.iter().filter(|param| param.optional).map(|param| quoted(&param.ty));
    let installed =
        plan.entry.iter().flat_map(|entry| &entry.inits).map(|init| match init.source {
            crate::plan::init::TypeSource::Default => "the crate's default context".to_owned(),
            _ => quoted(&init.ty),
        });

    let needs = if plan.check == Check::Runtime { "needs, and panics without," } else { "needs" };
    let clauses: Vec<String> = [
        (needs, needed),
        ("reads, if present,", optional.collect()),
        ("installs", installed.collect()),
    ]
    .into_iter()
    .filter(|(_, types)| !types.is_empty())
    .map(|(verb, types)| format!("{verb} {}", types.join(", ")))
    .collect();
    (!clauses.is_empty()).then(|| format!(" **Context:** {}.", clauses.join("; ")))
}
