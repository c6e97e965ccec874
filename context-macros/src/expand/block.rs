//! Impl blocks, traits and modules, which pass their list on to what is in them.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::dynamic;
use crate::item::{Block, Function, Head, Item};
use crate::plan::is_exported;
use crate::request::{Options, Part, Request};
use crate::syntax::{Errors, any_ident, last_name};

/// Traits whose callers can't prove anything, as far as a name tells.
const STANDARD_TRAITS: &[&str] = &[
    "AsMut",
    "AsRef",
    "Clone",
    "Debug",
    "Default",
    "Deref",
    "DerefMut",
    "Display",
    "From",
    "FromStr",
    "Future",
    "Hash",
    "IntoIterator",
    "Iterator",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "TryFrom",
];

pub(crate) fn block(
    mut block: Block,
    request: &Request,
    options: &Options,
    errors: &mut Errors,
) -> TokenStream {
    if options.skips() {
        return block.into_token_stream();
    }
    let mut handed_down = request.for_members();
    let own_no_dyn = options.own.iter().find_map(|(_, args)| args.no_dyn);
    match &block.head {
        Head::Trait(_) => {}
        _ if own_no_dyn.is_some() => {
            errors.push(syn::Error::new(
                own_no_dyn.unwrap_or(block.span),
                "`dyn = false` goes on a trait: remove it here",
            ));
        }
        Head::Module(_) => {
            let traits = declared_traits(&block);
            handed_down.add(Part::Traits, quote!(#(#traits)*));
        }
        Head::Impl(syn::ItemImpl { trait_: Some((path, _)), .. }) => {
            let name = last_name(path);
            if STANDARD_TRAITS.contains(&name.as_str())
                && !options.checks_at_run_time()
                && !names_trait(request, &name)
            {
                errors.at(
                    path,
                    format!("callers of `{name}` can't be checked: add `check = runtime`"),
                );
                return crate::fallback::without_context(
                    Item::Block(Box::new(block)),
                    request,
                    &options.private,
                );
            }
            handed_down.add(Part::TraitImpl, TokenStream::new());
        }
        Head::Impl(_) => {}
    }

    let for_docs = hand_down(block.clone(), &handed_down, options);
    match dynamic::support(&mut block, &handed_down, options).filter(|_| own_no_dyn.is_none()) {
        Some(support) => {
            let block = hand_down(block, &handed_down, options);
            crate::syntax::generate!(#[cfg(doc)] #for_docs #[cfg(not(doc))] #block #support)
        }
        None => for_docs.into_token_stream(),
    }
}

fn hand_down(mut block: Block, request: &Request, options: &Options) -> Block {
    let attribute = request.to_attribute(&options.private);
    for member in &mut block.members {
        match member {
            Item::Function(function) if takes_context(function) => {
                function.attrs.push(attribute.clone())
            }
            Item::Block(inner) if inherits(inner, request, options) => {
                inner.attrs.push(attribute.clone())
            }
            _ => {}
        }
    }
    block
}

pub(super) fn takes_context(function: &Function) -> bool {
    let has_context_params = function.sig.inputs.iter().any(|input| {
        matches!(input, syn::FnArg::Typed(param) if param.attrs.iter().any(|attribute| attribute.path().is_ident("context")))
    });
    let cannot = function.sig.constness.is_some()
        || function.sig.abi.is_some()
        || function.is_root()
        || function.is_destructor()
        || is_exported(function);
    // With such parameters it can't be left as it is, and gets its own error if it can't have them.
    !cannot || has_context_params
}

/// A module's list reaches a trait's impl only if it reaches the trait too, or asks nothing of it.
fn inherits(block: &Block, request: &Request, options: &Options) -> bool {
    match &block.head {
        Head::Impl(syn::ItemImpl { trait_: Some((path, _)), .. }) => {
            options.checks_at_run_time() || names_trait(request, &last_name(path))
        }
        _ => true,
    }
}

fn names_trait(request: &Request, name: &str) -> bool {
    any_ident(&request.tokens(Part::Traits), |declared| declared == name)
}

fn declared_traits(module: &Block) -> Vec<Ident> {
    let blocks = module.members.iter().filter_map(|member| match member {
        Item::Block(block) => Some(block),
        _ => None,
    });
    let is_skipped = |block: &Block| {
        let mut own = Request::default();
        own.foresee(&block.attrs);
        own.options(&mut Errors::default()).skips()
    };
    let declared = blocks.filter(|block| !is_skipped(block)).flat_map(|block| match &block.head {
        Head::Trait(head) => vec![head.ident.clone()],
        Head::Module(_) => declared_traits(block),
        Head::Impl(_) => Vec::new(),
    });
    declared.collect()
}
