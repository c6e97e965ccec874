//! Takes an attribute through the stages: parse, plan, expand.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;

use crate::errors::Errors;
use crate::expand::{self, fallback};
use crate::parse::annotations::{Annotations, Options, Part};
use crate::parse::item::Item;
use crate::parse::parameters;
use crate::plan::{Plan, order};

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
    let (item, options) = parse(tokens, &mut annotations, &mut errors);
    let output = if !errors.is_empty() {
        fallback::without_context(item, &annotations, &options.private)
    } else if turn == Turn::First && order::should_wait(item.attrs()) {
        wait(item, &annotations, &options)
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

    let misplaced = |message| syn::Error::new(Span::call_site(), message);
    match &mut item {
        Item::Function(function) => parameters::take(function, annotations, errors),
        _ if annotations.has(Part::Entry) => {
            errors.push(misplaced("`#[entry_context]` goes on a function or method"));
        }
        Item::Other(_) => errors.push(misplaced(
            "`#[with_context]` goes on a function, method, impl block, trait or inline module",
        )),
        Item::Block(_) => {}
    }
    (item, options)
}

fn wait(mut item: Item, annotations: &Annotations, options: &Options) -> TokenStream {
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
        Item::Function(function) => {
            let is_skipped =
                options.skips() && options.own.len() == 1 && options.entries.is_empty();
            let plan = Plan::new(&function, annotations, options, errors);
            if !errors.is_empty() || is_skipped {
                return fallback::function_without_context(*function, annotations, &plan.private);
            }
            expand::function(*function, annotations, plan)
        }
        Item::Block(block) => expand::block(*block, annotations, &options, errors),
        Item::Other(other) => other,
    }
}
