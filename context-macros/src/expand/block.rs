//! Impl blocks, traits and modules, which pass their list on to what is in them.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::{dynamic, fallback};
use crate::errors::Errors;
use crate::interop::{forwarding, order};
use crate::names::STANDARD_TRAITS;
use crate::parse::annotations::{Annotations, Options, Part};
use crate::parse::arguments::When;
use crate::parse::item::{Block, Head, Item};
use crate::plan::takes_context;
use crate::syntax::{any_ident, first_span, generate, generate_at, last_name};

pub(crate) fn block(
    mut block: Block,
    annotations: &Annotations,
    options: &Options,
    errors: &mut Errors,
) -> TokenStream {
    if options.skips() {
        return block.into_token_stream();
    }
    let mut handed_down = annotations.for_members();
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
                && !names_trait(annotations, &name)
            {
                errors.at(
                    path,
                    format!("callers of `{name}` can't be checked: add `check = runtime`"),
                );
                return fallback::without_context(
                    Item::Block(Box::new(block)),
                    annotations,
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

/// Adds a module's lists to `annotations`, and returns the module through which they name types.
/// There a name resolves whether it is in scope beside the annotated module or inside it.
fn module_lists(options: &Options, annotations: &mut Annotations) -> TokenStream {
    let mut aliases = Vec::new();
    for (span, args) in options.inherited.iter().chain(&options.own) {
        let types = args.types.iter().map(|context| {
            let (alias, ty) = (format_ident!("Type{}", aliases.len()), &context.ty);
            let ty = one_module_down(ty, context.path.is_none());
            aliases.push(generate!(pub type #alias = #ty;));
            context.as_alias(&generate_at!(first_span(&context.ty)=> self::__context_types::#alias))
        });
        let default_set = args.default_set.map(|span| quote_spanned!(span=> ..));
        let check = args.check.map(|(span, when)| match when {
            When::Compile => quote_spanned!(span=> check = compile),
            When::Runtime => quote_spanned!(span=> check = runtime),
        });
        let krate = args.krate.as_ref().map(|path| quote!(crate = #path));
        let arguments: Vec<TokenStream> =
            types.chain(default_set).chain(check).chain(krate).collect();
        annotations.add_at(*span, Part::Block, quote!(#(#arguments),*));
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

fn hand_down(mut block: Block, annotations: &Annotations, options: &Options) -> Block {
    let attribute = annotations.to_attribute(&options.private);
    for member in &mut block.members {
        match member {
            Item::Function(function) if takes_context(function) => {
                function.attrs.push(attribute.clone())
            }
            Item::Block(inner) if inherits(inner, annotations, options) => {
                if inner.attrs.iter().any(order::is_macro) {
                    // Our attribute goes first, to hide the `#[context]` parameters from the other
                    // macros.
                    let mut early = annotations.clone();
                    early.add(Part::Early, TokenStream::new());
                    inner.attrs.insert(0, early.to_attribute(&options.private));
                } else {
                    inner.attrs.push(attribute.clone())
                }
            }
            _ => {}
        }
    }
    block
}

/// A module's list reaches a trait's impl only if it reaches the trait too, or asks nothing of it.
fn inherits(block: &Block, annotations: &Annotations, options: &Options) -> bool {
    match &block.head {
        Head::Impl(syn::ItemImpl { trait_: Some((path, _)), .. }) => {
            options.check() == Some(When::Runtime) || names_trait(annotations, &last_name(path))
        }
        _ => true,
    }
}

fn names_trait(annotations: &Annotations, name: &str) -> bool {
    any_ident(&annotations.tokens(Part::Traits), |declared| declared == name)
}

fn declared_traits(module: &Block) -> Vec<Ident> {
    let blocks = module.members.iter().filter_map(|member| match member {
        Item::Block(block) => Some(block),
        _ => None,
    });
    let is_skipped = |block: &Block| {
        let mut own = Annotations::default();
        own.foresee(&block.attrs);
        own.options(&mut Errors::default()).skips()
    };
    let declared = blocks.filter(|block| !is_skipped(block)).flat_map(|block| match &block.head {
        Head::Trait(head) => {
            let variants = block.attrs.iter().filter_map(forwarding::declared_variant);
            variants.chain([head.ident.clone()]).collect()
        }
        Head::Module(_) => declared_traits(block),
        Head::Impl(_) => Vec::new(),
    });
    declared.collect()
}
