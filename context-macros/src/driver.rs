//! Takes an attribute through the stages: parse, plan, expand.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;

use crate::errors::Errors;
use crate::expand::{self, fallback, hint, waiting};
use crate::interop::{builders, caches, mockall, order, sqlx};
use crate::parse::annotations::{Annotations, Options, Part};
use crate::parse::item::{Function, Item};
use crate::parse::parameters;
use crate::plan::Plan;
use crate::syntax::{any_ident, is_generated};

/// `#[entry_context]` or `#[with_context]`, as the user wrote it.
pub(crate) fn attribute(part: Part, args: TokenStream, item: TokenStream) -> TokenStream {
    let mut annotations = Annotations::default();
    annotations.add(part, args);
    run(annotations, item, Turn::First)
}

/// The hidden attribute that an earlier one left at the end of the item's attributes.
pub(crate) fn apply(parts: TokenStream, item: TokenStream) -> TokenStream {
    run(Annotations::parse(parts), item, Turn::AfterWaiting)
}

#[derive(PartialEq)]
enum Turn {
    First,
    AfterWaiting,
}

fn run(mut annotations: Annotations, tokens: TokenStream, turn: Turn) -> TokenStream {
    let mut errors = Errors::default();
    let (mut item, options) = parse(tokens, &mut annotations, &mut errors);
    let may_wait = annotations.take(Part::Early).is_some() || turn == Turn::First;
    let mocked = annotations.take(Part::Mocked);
    if let Item::Block(block) = &mut item {
        // mockall copies our attribute to the mock's impl, but not the hidden ones on the methods.
        // So a block that has none of those to restore is the mock's.
        if let (false, Some(checked)) = (waiting::resume(block, &options.private), mocked) {
            return mockall::accept_proofs((**block).clone(), &checked);
        }
    }

    let output = if !errors.is_empty() {
        fallback::without_context(item, &annotations, &options.private)
    } else if may_wait && order::should_wait(item.attrs()) {
        wait(item, annotations, &options, &mut errors)
    } else if let Some(with_hint) = hint::fetch(&item, &annotations, &options) {
        with_hint
    } else {
        plan_and_expand(item, &annotations, options, &mut errors)
    };
    [errors.into_tokens(), output].into_iter().collect()
}

/// Moves all that is asked of the item from its attributes and parameters into `annotations`.
fn parse(
    tokens: TokenStream,
    annotations: &mut Annotations,
    errors: &mut Errors,
) -> (Item, Options) {
    let mut item = syn::parse2(tokens.clone()).unwrap_or(Item::Other(tokens));
    if let Some(attributes) = item.attrs_mut() {
        annotations.absorb(attributes);
    }
    let options = annotations.options(errors);
    if options.skips() {
        annotations.remove(Part::Block);
    }

    let misplaced = |message: &str| syn::Error::new(Span::call_site(), message);
    match &mut item {
        Item::Function(function) => take_parameters(function, annotations, errors),
        _ if annotations.has(Part::Entry) => {
            errors.push(misplaced("`#[entry_context]` goes on a function or method"));
        }
        Item::Other(other) if any_ident(other, |word| word == "struct" && is_generated(word)) => {
            errors.push(misplaced(&format!(
                "another macro copied this attribute to a struct of its own: {}",
                builders::GO_FIRST
            )));
        }
        Item::Other(_) => errors.push(misplaced(
            "`#[with_context]` goes on a function, method, impl block, trait or inline module",
        )),
        Item::Block(_) => {}
    }
    (item, options)
}

fn take_parameters(function: &mut Function, annotations: &mut Annotations, errors: &mut Errors) {
    if annotations.take(Part::SetAside).is_some() {
        waiting::resume_copy(function, annotations);
    }
    let were_in_signature = !parameters::positions(&function.sig).is_empty();
    parameters::take(function, annotations, errors);
    caches::check_parameters(function, annotations, were_in_signature, errors);
    if were_in_signature && errors.is_empty() {
        builders::check_parameters(function, annotations, errors);
    }
    if were_in_signature && !errors.is_empty() {
        caches::drop_cached_body(function);
    }
}

fn wait(
    mut item: Item,
    annotations: Annotations,
    options: &Options,
    errors: &mut Errors,
) -> TokenStream {
    if let Item::Block(block) = item {
        return waiting::wait(*block, annotations, options, errors);
    }
    if let Some(attributes) = item.attrs_mut() {
        attributes.push(annotations.to_attribute(&options.private));
    }
    item.into_token_stream()
}

fn plan_and_expand(
    item: Item,
    annotations: &Annotations,
    options: Options,
    errors: &mut Errors,
) -> TokenStream {
    match item {
        Item::Function(mut function) => {
            if let Some(test) = sqlx::annotate_test(&function, annotations, &options.private) {
                return test;
            }
            caches::annotate_uncached(&mut function, annotations, &options.private);
            let is_skipped =
                options.skips() && options.own.len() == 1 && options.entries.is_empty();
            let plan = Plan::new(&function, annotations, options, errors);
            caches::check_listed_types(&function, &plan, errors);
            if !errors.is_empty() || is_skipped {
                return fallback::function_without_context(*function, annotations, &plan.private);
            }
            expand::function(*function, annotations, plan)
        }
        Item::Block(block) => expand::block(*block, annotations, &options, errors),
        Item::Other(other) => other,
    }
}
