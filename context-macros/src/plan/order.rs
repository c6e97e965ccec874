//! Makes the order of attributes not matter, by going last where that is possible.
//!
//! Other macros then see the item as it was written, less its `#[context]` parameters.

use syn::Attribute;

use crate::names::{ASYNC_TRAIT, BUILT_IN_ATTRIBUTES, FORWARDING, MOCKING, MUST_FOLLOW, TOOLS};
use crate::parse::annotations::is_ours;
use crate::syntax::last_name;

pub(crate) fn is_macro(attribute: &Attribute) -> bool {
    let first = attribute.path().segments.first().map(|segment| segment.ident.to_string());
    let names = if attribute.path().segments.len() == 1 { BUILT_IN_ATTRIBUTES } else { TOOLS };
    !first.is_some_and(|first| names.contains(&first.as_str()))
}

pub(crate) fn must_follow(attribute: &Attribute) -> bool {
    MUST_FOLLOW.contains(&last_name(attribute.path()).as_str())
}

/// Whether to let the macros among `attributes` expand first.
pub(crate) fn should_wait(attributes: &[Attribute]) -> bool {
    let macros = || attributes.iter().filter(|attribute| is_macro(attribute));
    macros().any(is_ours) || (macros().next().is_some() && !macros().any(must_follow))
}

/// The positions of a block's macros that each need to see it in a form of their own.
pub(crate) fn particular_macros(attributes: &[Attribute]) -> impl Iterator<Item = usize> {
    (0..attributes.len()).filter(|&at| {
        let name = last_name(attributes[at].path());
        FORWARDING.contains(&name.as_str()) || name == MOCKING || name == ASYNC_TRAIT
    })
}
