//! All that has been asked of one item, in a form that can be written back as an attribute.
//!
//! Stacked attributes, and those on enclosing blocks, each add a part to one hidden
//! `#[apply(part(..) part(..))]` at the end of the item's attributes.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Path};

use super::arguments::{EntryArgs, When, WithArgs};
use crate::errors::Errors;
use crate::names::{COPIED_TO_MOCK_IMPL, NOT_COPIED_TO_MOCK};
use crate::package;
use crate::syntax::{compact, ends_with, generate, is_named, path_names};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    /// The arguments of the item's own `#[entry_context]`.
    Entry,
    /// The arguments of the item's own `#[with_context]`.
    With,
    /// The arguments of a `#[with_context]` on an enclosing block.
    Block,
    /// `#[context]` parameters, already taken out of the signature.
    Params,
    /// The members of the default set, as aliases.
    Defaults,
    /// The traits that enclosing annotated modules declare.
    Traits,
    /// The function is in an annotated impl of a trait.
    TraitImpl,
    /// The function is a trait's method that `dyn Trait` reaches through a wrapper.
    Dispatched,
    /// Other macros follow this attribute, and it has yet to wait for them.
    Early,
    /// The positions of a method's `#[context]` parameters, which its block's macros did not see.
    SetAside,
    /// Those parameters are back in the signature.
    Unseen,
    /// One of our attributes on a method, wrapped so that mockall does not copy it.
    Wrapped,
    /// The methods that take a proof, for the mock that gets a copy of this attribute.
    Mocked,
    /// A token whose span makes the compiler show advice when a trait and its impl disagree.
    Hint,
}

const NAMES: [(Part, &str); 14] = [
    (Part::Entry, "entry"),
    (Part::With, "with"),
    (Part::Block, "block"),
    (Part::Params, "params"),
    (Part::Defaults, "defaults"),
    (Part::Traits, "traits"),
    (Part::TraitImpl, "trait_impl"),
    (Part::Dispatched, "dispatched"),
    (Part::Early, "early"),
    (Part::SetAside, "set_aside"),
    (Part::Unseen, "unseen"),
    (Part::Wrapped, "wrapped"),
    (Part::Mocked, "mocked"),
    (Part::Hint, "hint"),
];

#[derive(Clone)]
struct Written {
    part: Part,
    /// The attribute that asked for it.
    span: Span,
    tokens: TokenStream,
}

#[derive(Clone, Default)]
pub(crate) struct Annotations(Vec<Written>);

/// The attributes' arguments, parsed.
pub(crate) struct Options {
    pub(crate) entries: Vec<(Span, EntryArgs)>,
    pub(crate) own: Vec<(Span, WithArgs)>,
    pub(crate) inherited: Vec<(Span, WithArgs)>,
    /// The path of the runtime's hidden module.
    pub(crate) private: TokenStream,
}

impl Annotations {
    pub(crate) fn parse(tokens: TokenStream) -> Self {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let written = tokens.chunks(2).filter_map(|pair| {
            let [TokenTree::Ident(name), TokenTree::Group(group)] = pair else { return None };
            let (part, _) = NAMES.iter().find(|(_, known)| name == known)?;
            Some(Written { part: *part, span: name.span(), tokens: group.stream() })
        });
        Self(written.collect())
    }

    pub(crate) fn add(&mut self, part: Part, tokens: TokenStream) {
        self.add_at(Span::call_site(), part, tokens);
    }

    pub(crate) fn add_at(&mut self, span: Span, part: Part, tokens: TokenStream) {
        self.0.push(Written { part, span, tokens });
    }

    /// What `attribute` holds, if it is our hidden one.
    pub(crate) fn left_in(attribute: &Attribute) -> Option<Self> {
        let list = attribute.meta.require_list().ok().filter(|_| is_apply(attribute))?;
        Some(Self::parse(list.tokens.clone()))
    }

    /// Takes over what earlier attributes left on the item.
    pub(crate) fn absorb(&mut self, attributes: &mut Vec<Attribute>) {
        let mut earlier = Vec::new();
        attributes.retain(|attribute| {
            Self::left_in(attribute).map(|left| earlier.extend(left.0)).is_none()
        });
        self.0.splice(..0, earlier);
    }

    /// Adds what the item's own attributes will ask for, and leaves them in place.
    pub(crate) fn foresee(&mut self, attributes: &[Attribute]) {
        for attribute in attributes {
            let tokens = attribute.meta.require_list().map(|list| list.tokens.clone());
            if is_named(attribute, "with_context") {
                self.add(Part::With, tokens.unwrap_or_default());
            } else if is_named(attribute, "entry_context") {
                self.add(Part::Entry, tokens.unwrap_or_default());
            }
        }
    }

    /// What a block hands down to the items in it.
    pub(crate) fn for_members(&self) -> Self {
        let handed_down = self.0.iter().filter_map(|written| {
            let part = match written.part {
                Part::With | Part::Block => Part::Block,
                Part::Traits | Part::Hint => written.part,
                _ => return None,
            };
            Some(Written { part, ..written.clone() })
        });
        Self(handed_down.collect())
    }

    pub(crate) fn remove(&mut self, part: Part) {
        self.0.retain(|written| written.part != part);
    }

    /// Removes `part`, and returns its tokens if it was there.
    pub(crate) fn take(&mut self, part: Part) -> Option<TokenStream> {
        let tokens = self.has(part).then(|| self.tokens(part));
        self.remove(part);
        tokens
    }

    pub(crate) fn has(&self, part: Part) -> bool {
        self.0.iter().any(|written| written.part == part)
    }

    pub(crate) fn tokens(&self, part: Part) -> TokenStream {
        self.each(part).map(|(_, tokens)| tokens).collect()
    }

    fn each(&self, part: Part) -> impl Iterator<Item = (Span, TokenStream)> {
        let matching = self.0.iter().filter(move |written| written.part == part);
        matching.map(|written| (written.span, written.tokens.clone()))
    }

    pub(crate) fn options(&self, errors: &mut Errors) -> Options {
        let mut lists = |part| -> Vec<(Span, WithArgs)> {
            self.each(part).map(|(span, tokens)| (span, WithArgs::parse(tokens, errors))).collect()
        };
        let (own, mut inherited) = (lists(Part::With), lists(Part::Block));
        let entries: Vec<(Span, EntryArgs)> = self
            .each(Part::Entry)
            .map(|(span, tokens)| (span, EntryArgs::parse(tokens, errors)))
            .collect();

        let in_entries = entries.iter().map(|(_, args)| &args.krate);
        let in_lists = own.iter().chain(&inherited).map(|(_, args)| &args.krate);
        let private = private_module(in_entries.chain(in_lists).flatten(), errors);
        if own.iter().any(|(_, args)| args.skip.is_some()) {
            inherited.clear();
        }
        Options { entries, own, inherited, private }
    }

    pub(crate) fn to_attribute(&self, private: &TokenStream) -> Attribute {
        self.to_attribute_at(generate!(#private::apply))
    }

    /// The same attribute under one of its other names.
    pub(crate) fn to_alias(&self, private: &TokenStream, name: &str) -> Attribute {
        let name = Ident::new(name, Span::mixed_site());
        self.to_attribute_at(generate!(#private::in_step::#name))
    }

    fn to_attribute_at(&self, path: TokenStream) -> Attribute {
        let attribute = generate!(#[#path(#self)]);
        let parsed = syn::parse::Parser::parse2(Attribute::parse_outer, attribute);
        parsed.expect("a path and a group are an attribute").remove(0)
    }
}

impl ToTokens for Annotations {
    fn to_tokens(&self, output: &mut TokenStream) {
        for Written { part, span, tokens } in &self.0 {
            let names = NAMES.iter().filter(|(known, _)| known == part);
            output.extend(names.map(|(_, name)| TokenTree::from(Ident::new(name, *span))));
            Group::new(proc_macro2::Delimiter::Parenthesis, tokens.clone()).to_tokens(output);
        }
    }
}

impl Options {
    pub(crate) fn lists(&self) -> impl Iterator<Item = &WithArgs> {
        self.inherited.iter().chain(&self.own).map(|(_, args)| args)
    }

    /// The `check` that is written nearest to the item.
    pub(crate) fn check(&self) -> Option<When> {
        self.lists().filter_map(|args| args.check).last().map(|(_, when)| when)
    }

    /// Whether no `check` is written, in a package whose build script checks it.
    pub(crate) fn is_left_to_the_build(&self) -> bool {
        self.check().is_none() && package::is_checked_by_build()
    }

    /// Whether nothing is demanded of callers.
    pub(crate) fn checks_at_run_time(&self) -> bool {
        self.check() == Some(When::Runtime) || self.is_left_to_the_build()
    }

    pub(crate) fn skips(&self) -> bool {
        self.own.iter().any(|(_, args)| args.skip.is_some())
    }
}

fn is_apply(attribute: &Attribute) -> bool {
    let path = path_names(attribute.path());
    let is_alias = |name| ends_with(&path, &["__private", "in_step", name]);
    ends_with(&path, &["__private", "apply"])
        || is_alias(COPIED_TO_MOCK_IMPL)
        || is_alias(NOT_COPIED_TO_MOCK)
}

/// Whether the user wrote one of our two attributes here.
pub(crate) fn is_ours(attribute: &Attribute) -> bool {
    is_named(attribute, "with_context") || is_named(attribute, "entry_context")
}

fn private_module<'a>(
    mut paths: impl Iterator<Item = &'a Path>,
    errors: &mut Errors,
) -> TokenStream {
    let Some(first) = paths.next() else {
        return generate!(::context_runtime::__private);
    };
    for other in paths.filter(|other| compact(other) != compact(first)) {
        errors.at(
            other,
            format!(
                "one function uses one copy of the library: write `crate = {}` here too",
                compact(first)
            ),
        );
    }
    generate!(#first::__private)
}
