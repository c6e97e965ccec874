//! Makes the order of attributes not matter, by going last where that is possible.
//!
//! Other macros then see the item as it was written, less its `#[context]` parameters.

use syn::Attribute;

use super::forwarding::FORWARDING;
use super::mockall::MOCKING;
use crate::names::ASYNC_TRAIT;
use crate::parse::annotations::is_ours;
use crate::syntax::last_name;

/// Attributes that are not macros, so ours need not wait for them.
#[rustfmt::skip]
const BUILT_IN_ATTRIBUTES: &[&str] = &[
    "allow", "automatically_derived", "cfg", "cold", "deny", "deprecated", "doc", "expect",
    "export_name", "forbid", "ignore", "inline", "macro_use", "must_use", "no_mangle", "path",
    "should_panic", "target_feature", "track_caller", "unsafe", "warn",
];
/// The same, for the first word of a longer path.
const TOOLS: &[&str] = &["clippy", "diagnostic", "rustfmt"];
/// These hide the function's own future or move its attributes elsewhere, so they can't go first.
const MUST_FOLLOW: &[&str] = &[
    "case",
    "debug_handler",
    "debug_middleware",
    "main",
    "rstest",
    "test",
    "test_case",
    "test_matrix",
];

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
