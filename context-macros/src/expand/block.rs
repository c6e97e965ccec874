//! Impl blocks, traits and modules, which pass their list on to what is in them.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::dynamic;
use crate::item::{Block, Function, Head, Item};
use crate::plan::is_exported;
use crate::request::{Options, Part, Request};
use crate::syntax::{Errors, any_ident, first_span, generate, generate_at, last_name};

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
    let mut aliases = TokenStream::new();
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
            handed_down.remove(Part::Block);
            aliases = module_lists(options, &mut handed_down);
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

    block.members.push(Item::Other(aliases));
    let for_docs = hand_down(block.clone(), &handed_down, options);
    match dynamic::support(&mut block, &handed_down, options).filter(|_| own_no_dyn.is_none()) {
        Some(support) => {
            let block = hand_down(block, &handed_down, options);
            generate!(#[cfg(doc)] #for_docs #[cfg(not(doc))] #block #support)
        }
        None => for_docs.into_token_stream(),
    }
}

/// Adds a module's lists to `request`, and returns the module that they name their types through.
/// There a name resolves whether it is in scope beside the annotated module or inside it.
fn module_lists(options: &Options, request: &mut Request) -> TokenStream {
    let mut aliases = Vec::new();
    for (span, args) in options.inherited.iter().chain(&options.own) {
        let types = args.types.iter().map(|context| {
            let (alias, ty) = (format_ident!("Type{}", aliases.len()), &context.ty);
            let ty = one_module_down(ty, context.path.is_none());
            aliases.push(generate!(pub type #alias = #ty;));
            context.as_alias(&generate_at!(first_span(&context.ty)=> self::__context_types::#alias))
        });
        let default_set = args.default_set.map(|span| quote_spanned!(span=> ..));
        let runtime = args.runtime.map(|span| quote_spanned!(span=> check = runtime));
        let krate = args.krate.as_ref().map(|path| quote!(crate = #path));
        let arguments: Vec<TokenStream> =
            types.chain(default_set).chain(runtime).chain(krate).collect();
        request.add_at(*span, Part::Block, quote!(#(#arguments),*));
    }
    generate! {
        #[allow(private_interfaces, unused)]
        mod __context_types {
            use super::super::*;
            use super::*;
            #(#aliases)*
        }
    }
}

/// Adjusts a relative path for the module of aliases. An inherited one starts a module further up.
fn one_module_down(ty: &syn::Type, is_inherited: bool) -> TokenStream {
    let mut tokens = ty.to_token_stream().into_iter();
    let (first, rest) =
        (tokens.next().map(|first| first.to_string()), tokens.collect::<TokenStream>());
    match first.as_deref() {
        Some("self") if !is_inherited => generate!(super #rest),
        Some("self" | "super") => generate!(super::super #rest),
        _ => ty.to_token_stream(),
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
