//! Compares the formatted expansion of each file in `expansions/` with the one beside it.
//!
//! `UPDATE_EXPECT=1 cargo test -p context-macros` records them again.

use std::fs;
use std::path::Path;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Attribute, Ident, Item, Meta};

use crate::driver;
use crate::parse::annotations::Part;
use crate::syntax::is_named;

/// Expands the first attribute of a function, as the compiler would.
fn expand(item: Item) -> TokenStream {
    let Item::Fn(mut function) = item else { panic!("each item is a function") };
    let ours = function.attrs.remove(0);
    let part = if is_named(&ours, "entry_context") { Part::Entry } else { Part::With };
    let arguments = if let Meta::List(list) = ours.meta { list.tokens } else { TokenStream::new() };
    driver::attribute(part, arguments, function.into_token_stream())
}

fn is_for_docs(attributes: &[Attribute]) -> bool {
    attributes.first().is_some_and(|first| first.parse_args::<Ident>().is_ok_and(|it| it == "doc"))
}

#[test]
fn the_main_forms_expand_as_recorded() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("expansions");
    for name in ["functions", "spawns", "results", "mistakes"] {
        let source = fs::read_to_string(folder.join(format!("{name}.rs"))).unwrap();
        let items = syn::parse_file(&source).unwrap().items;
        let expanded = items.into_iter().map(expand).collect::<TokenStream>().to_string();
        let shortened = expanded.replace(":: context_runtime :: __private :: ", "");
        let mut file = syn::parse_file(&shortened).unwrap();
        // The copy for rustdoc only repeats the signature.
        file.items.retain(|item| !matches!(item, Item::Fn(it) if is_for_docs(&it.attrs)));
        let text = prettyplease::unparse(&file);
        expect_test::expect_file![folder.join(format!("{name}.expanded.rs"))].assert_eq(&text);
    }
}
