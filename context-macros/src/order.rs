//! Makes the order of attributes not matter, by going last.
//!
//! Other macros then see the item as it was written, less its `#[context]` parameters.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::Attribute;

use crate::item::Item;
use crate::request::{Part, Request};
use crate::syntax::{Errors, is_named, last_name};
use crate::{expand, fallback, params};

const BUILT_IN: &[&str] = &[
    "allow",
    "automatically_derived",
    "cfg",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "export_name",
    "forbid",
    "ignore",
    "inline",
    "macro_use",
    "must_use",
    "no_mangle",
    "path",
    "should_panic",
    "target_feature",
    "track_caller",
    "unsafe",
    "warn",
];
const TOOLS: &[&str] = &["clippy", "diagnostic", "rustfmt"];

/// These hide the function's own future or move its attributes elsewhere, so they can't go first.
const MUST_FOLLOW: &[&str] = &["debug_handler", "debug_middleware", "main", "rstest", "test"];

pub(crate) fn attribute(part: Part, args: TokenStream, item: TokenStream) -> TokenStream {
    let mut request = Request::default();
    request.add(part, args);
    run(request, item, true)
}

pub(crate) fn apply(parts: TokenStream, item: TokenStream) -> TokenStream {
    run(Request::parse(parts), item, false)
}

fn run(mut request: Request, tokens: TokenStream, may_wait: bool) -> TokenStream {
    let mut errors = Errors::default();
    let mut item = syn::parse2(tokens.clone()).unwrap_or(Item::Other(tokens));
    let mut waits = false;
    if let Some(attributes) = item.attrs_mut() {
        request.absorb(attributes);
        waits = may_wait && should_wait(attributes);
    }
    let options = request.options(&mut errors);
    if options.skips() {
        request.remove(Part::Block);
    }

    match &item {
        Item::Other(_) if request.has(Part::Entry) => errors.push(misplaced(ENTRY_GOES_ON)),
        Item::Other(_) => errors.push(misplaced(WITH_GOES_ON)),
        Item::Block(_) if request.has(Part::Entry) => errors.push(misplaced(ENTRY_GOES_ON)),
        _ => {}
    }
    if let Item::Function(function) = &mut item {
        params::take(function, &mut request, &mut errors);
    }

    let output = match item {
        _ if !errors.is_empty() => fallback::without_context(item, &request, &options.private),
        _ if waits => {
            let attributes = item.attrs_mut().into_iter();
            attributes
                .for_each(|attributes| attributes.push(request.to_attribute(&options.private)));
            item.into_token_stream()
        }
        Item::Function(function) => expand::function(*function, &request, options, &mut errors),
        Item::Block(block) => expand::block(*block, &request, &options, &mut errors),
        Item::Other(other) => other,
    };
    [errors.into_tokens(), output].into_iter().collect()
}

const ENTRY_GOES_ON: &str = "`#[entry_context]` goes on a function or method";
const WITH_GOES_ON: &str =
    "`#[with_context]` goes on a function, method, impl block, trait or inline module";

fn misplaced(message: &str) -> syn::Error {
    syn::Error::new(Span::call_site(), message)
}

pub(crate) fn is_macro(attribute: &Attribute) -> bool {
    let first = attribute.path().segments.first().map(|segment| segment.ident.to_string());
    let names = if attribute.path().segments.len() == 1 { BUILT_IN } else { TOOLS };
    !first.is_some_and(|first| names.contains(&first.as_str()))
}

pub(crate) fn must_follow(attribute: &Attribute) -> bool {
    MUST_FOLLOW.contains(&last_name(attribute.path()).as_str())
}

fn should_wait(attributes: &[Attribute]) -> bool {
    let macros = || attributes.iter().filter(|attribute| is_macro(attribute));
    let is_ours = |attribute: &Attribute| {
        is_named(attribute, "with_context") || is_named(attribute, "entry_context")
    };
    macros().any(is_ours) || (macros().next().is_some() && !macros().any(must_follow))
}
