//! The attribute macros of `context-runtime`, which re-exports and documents them.
//!
//! An attribute first waits for the item's other attribute macros (`order`). Then its arguments
//! (`args`) and the item (`item`) become a checked `plan`, from which `expand` writes the code.
#![forbid(unsafe_code)]

mod args;
mod carry;
mod default_set;
mod expand;
mod fallback;
mod handed;
mod init;
mod item;
mod order;
mod params;
mod plan;
mod proof;
mod request;
mod syntax;
mod types;

use proc_macro::TokenStream;

use crate::request::Part;

#[proc_macro_attribute]
pub fn entry_context(args: TokenStream, item: TokenStream) -> TokenStream {
    order::attribute(Part::Entry, args.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn with_context(args: TokenStream, item: TokenStream) -> TokenStream {
    order::attribute(Part::With, args.into(), item.into()).into()
}

/// Everything that the attributes on an item, and on the blocks around it, asked for.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn apply(parts: TokenStream, item: TokenStream) -> TokenStream {
    order::apply(parts.into(), item.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn declare_default_context(input: TokenStream) -> TokenStream {
    default_set::declare(input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn pin_closure(input: TokenStream) -> TokenStream {
    carry::pin_closure(input.into()).into()
}
