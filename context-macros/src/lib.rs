//! The attribute macros of `context-runtime`, which re-exports and documents them.
//!
//! `driver` takes each attribute through `parse`, `plan` and `expand`. `spawns` finds the spawns in
//! a body, and `interop` knows other crates' macros. Each module imports only from those that come
//! before it here: `errors`, `names`, `package`, `syntax`, `parse`, `spawns`, `plan`, `proof`, `interop`,
//! `expand`, `driver`.
#![forbid(unsafe_code)]

mod driver;
mod errors;
mod expand;
mod interop;
mod names;
mod package;
mod parse;
mod plan;
mod proof;
#[cfg(test)]
mod snapshots;
mod spawns;
mod syntax;

use proc_macro::TokenStream;

use crate::parse::annotations::Part;

#[proc_macro_attribute]
pub fn entry_context(args: TokenStream, item: TokenStream) -> TokenStream {
    driver::attribute(Part::Entry, args.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn with_context(args: TokenStream, item: TokenStream) -> TokenStream {
    driver::attribute(Part::With, args.into(), item.into()).into()
}

/// Everything that the attributes on an item, and on the blocks around it, asked for.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn apply(parts: TokenStream, item: TokenStream) -> TokenStream {
    driver::apply(parts.into(), item.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn declare_default_context(input: TokenStream) -> TokenStream {
    expand::default_set::declare(input.into()).into()
}

/// Takes two groups. Gives what is in the first if the build checks this package, or else the second.
#[doc(hidden)]
#[proc_macro]
pub fn if_checked_by_build(groups: TokenStream) -> TokenStream {
    match groups.into_iter().nth(usize::from(!package::is_checked_by_build())) {
        Some(proc_macro::TokenTree::Group(group)) => group.stream(),
        _ => TokenStream::new(),
    }
}

#[doc(hidden)]
#[proc_macro]
pub fn bind_closure(input: TokenStream) -> TokenStream {
    spawns::bind_closure(input.into()).into()
}
