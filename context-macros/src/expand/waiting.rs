//! A block that waits for its other macros: what they see of it, and how that is undone afterwards.
//!
//! They do not see `#[context]` parameters, which they would take for arguments. Each method holds
//! its own in a hidden attribute, and gets them back, since the method's own macros may name them.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, FnArg, LitInt, parse_quote};

use super::dynamic;
use crate::errors::Errors;
use crate::interop::{forwarding, mockall, order};
use crate::names::{COPIED_TO_MOCK_IMPL, NOT_COPIED_TO_MOCK};
use crate::parse::annotations::{Annotations, Options, Part};
use crate::parse::item::{Block, Function, Head};
use crate::parse::parameters;
use crate::plan::{Check, Plan};
use crate::syntax::{first_span, is_named, mentions_variable, pattern_names};

/// Leaves `annotations` on the block, behind its other macros.
pub(crate) fn wait(
    mut block: Block,
    mut annotations: Annotations,
    options: &Options,
    errors: &mut Errors,
) -> TokenStream {
    let private = &options.private;
    let particular: Vec<usize> = order::particular_macros(&block.attrs).take(2).collect();
    let next = particular.first().map(|&at| block.attrs[at].clone());
    let is_mocked = next.as_ref().is_some_and(|next| is_named(next, mockall::MOCKING));
    let forwarder =
        next.filter(|next| matches!(block.head, Head::Trait(_)) && forwarding::forwards(next));

    // Attributes of ours may be among those to come. They report their own mistakes.
    let mut foreseen = annotations.clone();
    foreseen.foresee(&block.attrs);
    let options = &foreseen.options(&mut Errors::default());
    let mut handed_down = foreseen.for_members();
    if block.is_trait_impl() {
        handed_down.add(Part::TraitImpl, TokenStream::new());
    }
    let supports_dyn = forwarder.is_some()
        && options.own.iter().all(|(_, args)| args.no_dyn.is_none())
        && dynamic::support(&mut block.clone(), &handed_down, options).is_some();

    let mut checked = Vec::new();
    for function in block.functions_mut().filter(|_| !options.skips()) {
        let plan = Plan::foresee(&mut function.clone(), &handed_down);
        let is_checked = matches!(plan.check, Check::Callers | Check::Trait);
        checked.extend(is_checked.then(|| function.sig.ident.clone()));

        let set_aside = set_parameters_aside(function, &handed_down, errors);
        if let Some(forwarder) = forwarder.as_ref().filter(|_| is_checked) {
            forwarding::show_proof(&mut function.sig, &plan, forwarder, supports_dyn);
            leave_on(function, set_aside.to_attribute(private));
        } else if is_mocked {
            mockall::wrap_attributes(function, private);
            leave_on(function, set_aside.to_alias(private, NOT_COPIED_TO_MOCK));
        } else if set_aside.has(Part::Params) {
            leave_on(function, set_aside.to_attribute(private));
        }
    }

    // If a second macro needs a form of its own, ours takes another turn between the two.
    let mut position = block.attrs.len();
    if let [first, _] = particular[..] {
        annotations.add(Part::Early, TokenStream::new());
        position = first + 1;
    }
    let attribute = if is_mocked {
        annotations.add(Part::Mocked, quote!(#(#checked)*));
        annotations.to_alias(private, COPIED_TO_MOCK_IMPL)
    } else {
        annotations.to_attribute(private)
    };
    block.attrs.insert(position, attribute);
    block.into_token_stream()
}

/// The result has the block's lists too, for a macro that copies the method out of the block.
fn set_parameters_aside(
    function: &mut Function,
    handed_down: &Annotations,
    errors: &mut Errors,
) -> Annotations {
    let mut set_aside = handed_down.clone();
    let marked = parameters::positions(&function.sig);
    parameters::take(function, &mut set_aside, errors);
    let positions = marked.into_iter().map(Literal::usize_unsuffixed);
    set_aside.add(Part::SetAside, quote!(#(#positions)*));
    set_aside
}

/// A macro may name its variables with the span of a method's first token, as enum_dispatch does,
/// so that must keep the user's hygiene.
fn leave_on(function: &mut Function, mut attribute: Attribute) {
    attribute.pound_token.spans = [first_span(function)];
    function.attrs.push(attribute);
}

/// For a method that a macro copied out of the waiting block, with a body that only forwards.
pub(crate) fn resume_copy(function: &mut Function, annotations: &mut Annotations) {
    forwarding::withdraw_proof(&mut function.sig);
    let Ok(body) = &function.body else { return };
    let mut params = parameters::written(annotations);
    for param in &mut params {
        if !pattern_names(&param.pat).iter().any(|name| mentions_variable(body, name)) {
            *param.pat = parse_quote!(_);
        }
    }
    if annotations.take(Part::Params).is_some() {
        annotations.add(Part::Params, quote!(#(#params,)*));
    }
}

/// Undoes `wait`, and says whether any method had something set aside.
pub(crate) fn resume(block: &mut Block, private: &TokenStream) -> bool {
    let mut found = false;
    for function in block.functions_mut() {
        mockall::unwrap_attributes(function);
        let Some(set_aside) = take_set_aside(function) else { continue };
        found = true;
        forwarding::withdraw_proof(&mut function.sig);
        put_parameters_back(function, &set_aside, private);
    }
    found
}

fn take_set_aside(function: &mut Function) -> Option<Annotations> {
    let (at, set_aside) = function.attrs.iter().enumerate().find_map(|(at, attribute)| {
        Some((at, Annotations::left_in(attribute).filter(|left| left.has(Part::SetAside))?))
    })?;
    function.attrs.remove(at);
    Some(set_aside)
}

fn put_parameters_back(function: &mut Function, set_aside: &Annotations, private: &TokenStream) {
    let positions = set_aside.tokens(Part::SetAside).into_iter().filter_map(|position| {
        syn::parse2(position.into()).and_then(|at: LitInt| at.base10_parse::<usize>()).ok()
    });
    let inputs = &mut function.sig.inputs;
    for (at, mut param) in positions.zip(parameters::written(set_aside)) {
        param.attrs.push(parse_quote!(#[context]));
        inputs.insert(at.min(inputs.len()), FnArg::Typed(param));
    }
    // The method must still know that its block's macros did not see them.
    if !parameters::positions(&function.sig).is_empty() {
        let mut unseen = Annotations::default();
        unseen.add(Part::Unseen, TokenStream::new());
        function.attrs.push(unseen.to_attribute(private));
    }
}
