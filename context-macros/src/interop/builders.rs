//! bon and async-graphql, which write a function's callers.
//!
//! One that has seen a `#[context]` parameter takes it for an argument, and passes one that the
//! function no longer has.

use quote::ToTokens;
use syn::Attribute;

use crate::errors::Errors;
use crate::parse::annotations::{Annotations, Part};
use crate::parse::item::Function;
use crate::parse::parameters;
use crate::syntax::{any_ident, is_generated};

/// bon allows both of these lints on a function for which it has written a builder.
const BUILDER_LINTS: &[&str] = &["fn_params_excessive_bools", "too_many_arguments"];
/// async-graphql writes its own name into a resolver's signature.
const GRAPHQL: &str = "async_graphql";

/// What to do when a macro has expanded before ours, and should have come after.
pub(crate) const GO_FIRST: &str = "put `#[with_context]` above that macro. If it writes the callers, add `check = runtime` too, and run `cargo context check`";

/// For a function whose `#[context]` parameters the macros above ours have seen.
pub(crate) fn check_parameters(
    function: &Function,
    annotations: &Annotations,
    errors: &mut Errors,
) {
    if !annotations.has(Part::Unseen) && has_written_caller(function) {
        for param in parameters::written(annotations) {
            errors.at(
                param,
                format!(
                    "another macro took this `#[context]` parameter for an argument: {GO_FIRST}"
                ),
            );
        }
    }
}

/// Whether bon or async-graphql has written code that calls `function`.
fn has_written_caller(function: &Function) -> bool {
    let has_generated = |tokens: &dyn ToTokens, name: &str| {
        any_ident(&tokens, |ident| ident == name && is_generated(ident))
    };
    let is_from_builder =
        |attribute: &Attribute| BUILDER_LINTS.iter().all(|lint| has_generated(attribute, lint));
    function.attrs.iter().any(is_from_builder) || has_generated(&function.sig, GRAPHQL)
}
