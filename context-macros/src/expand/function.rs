//! One function.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{FnArg, ReturnType, Signature, Visibility};

use super::prelude::{Prelude, after_prelude};
use super::{docs, dynamic, foreign, future, handed, hint, proof};
use crate::carry::{self, Role};
use crate::names;
use crate::parse::annotations::Annotations;
use crate::parse::item::{Body, Function};
use crate::plan::Plan;
use crate::plan::handed::HandedParam;
use crate::plan::order;
use crate::syntax::{generate, path_names};

pub(crate) fn function(
    mut function: Function,
    annotations: &Annotations,
    mut plan: Plan,
) -> TokenStream {
    if let Some(with_members) = &plan.asks_for_members {
        return generate!(#with_members! { { #annotations } #function });
    }

    if plan.entry.is_some() {
        crate::plan::handed::strip_unbound(&mut function.sig);
    }
    let more_macros_follow = function.attrs.iter().any(order::is_macro);
    let documented = (!more_macros_follow).then(|| docs::as_callers_see_it(&function, &plan));
    if function.has_attribute(names::COPY_THE_BODY)
        || ((function.is_main() || may_lose_where_clause(&function)) && !plan.granted.is_empty())
    {
        function = forward_to_inner(function, &plan);
    } else {
        let keep_signature = function.attrs.iter().any(order::must_follow);
        // A test's arguments come from its harness.
        plan.handed.retain(|_| !keep_signature);
        rewrite(&mut function, &plan, keep_signature);
        hint::attach(&mut function.sig, annotations);
    }
    match documented {
        Some(documented) => generate!(#[cfg(doc)] #documented #[cfg(not(doc))] #function),
        None => function.into_token_stream(),
    }
}

/// A runtime's macro, such as async-std's or sqlx's, may write the signature anew. tokio's does not.
fn may_lose_where_clause(function: &Function) -> bool {
    let Signature { asyncness, inputs, generics, .. } = &function.sig;
    let is_tokio = function.attrs.iter().any(|attribute| {
        path_names(attribute.path()).first().is_some_and(|first| first == names::TOKIO)
    });
    // An attribute on a parameter, such as rstest's `#[future]`, may change its type.
    let is_plain = |input: &FnArg| matches!(input, FnArg::Typed(param) if !param.attrs.iter().any(order::is_macro));
    // Anything but a test may be in an impl, whose `Self` an inner function would lose.
    let can_forward = inputs.is_empty()
        || (function.has_attribute(&[names::TEST]) && inputs.iter().all(is_plain));
    function.has_attribute(names::RUNTIME_ATTRIBUTES)
        && !is_tokio
        && asyncness.is_some()
        && can_forward
        && generics.params.is_empty()
}

fn rewrite(function: &mut Function, plan: &Plan, keep_signature: bool) {
    let has_own_bounds =
        !function.sig.generics.params.is_empty() || function.sig.generics.where_clause.is_some();
    if let Ok(mut body) = function.body.clone() {
        body.content =
            if let Some(content) = foreign::rewrite_inner_future(&function.sig, &body, plan) {
                content
            } else if function.sig.asyncness.is_none() {
                plain_body(&mut function.sig, &body, plan)
            } else if keep_signature {
                future::await_in_place(&function.sig, &body, plan)
            } else {
                future::capture_at_call(&mut function.sig, &body, plan)
            };
        function.body = Ok(body);
    }
    proof::demand(&mut function.sig, plan);
    proof::grant(&mut function.sig, &plan.granted, &plan.private);
    if plan.dispatched {
        dynamic::keep_out_of_vtable(&mut function.sig, &plan.private);
    }
    // A context type may be less visible than the function. Only our clauses can set this off.
    if !has_own_bounds && !plan.granted.is_empty() && !matches!(function.vis, Visibility::Inherited)
    {
        let allow = generate!(#[allow(private_bounds)]);
        function.attrs.extend(
            syn::parse::Parser::parse2(syn::Attribute::parse_outer, allow).into_iter().flatten(),
        );
    }
}

fn plain_body(sig: &mut Signature, body: &Body, plan: &Plan) -> TokenStream {
    let prelude = Prelude::of_plain_function(plan, sig);
    let read_again = |names: &[Ident]| prelude.read_again(|name| names.contains(name));
    let mut surroundings = prelude.surroundings(Role::Body);
    surroundings.read_params = Some(&read_again);
    let carried = carry::body(body.content.clone(), &surroundings);
    let (open_scope, statements) = (prelude.open_scope(), prelude.statements());
    // The outer copy of a parameter is unused if only the returned future reads it.
    let names =
        plan.params.iter().flat_map(|param| param.names()).filter(|_| carried.rereads_params);
    let moves_arguments = plan.handed.iter().any(HandedParam::is_wrapped);
    let arguments = moves_arguments.then(|| future::move_arguments(sig, plan));
    let at_call = handed::at_call(sig, plan);
    after_prelude(
        generate!(#at_call #arguments #open_scope #statements #(let _ = &#names;)*),
        carried,
        body,
    )
}

/// `main` may have no where-clause, and some macros copy the body without it.
fn forward_to_inner(mut outer: Function, plan: &Plan) -> Function {
    let mut inner = Function { attrs: Vec::new(), vis: Visibility::Inherited, ..outer.clone() };
    let inner_attrs = inner.body.as_mut().map(|body| std::mem::take(&mut body.inner_attrs));
    let inner_attrs = inner_attrs.unwrap_or_default();
    rewrite(&mut inner, plan, false);

    let mut taken = Vec::new();
    let arguments: Vec<Ident> = outer
        .sig
        .inputs
        .iter_mut()
        .enumerate()
        .filter_map(|(index, input)| match input {
            FnArg::Typed(param) => Some(future::rename(param, index, &mut taken).0),
            FnArg::Receiver(_) => None,
        })
        .collect();
    let name = &outer.sig.ident;
    let wait = outer.sig.asyncness.map(|_| generate!(.await));
    let mut call = generate!(#name(#(#arguments),*) #wait);
    if matches!(outer.sig.output, ReturnType::Default) {
        call.extend(generate!(;));
    }
    outer.body = outer.body.map(|body| Body {
        inner_attrs,
        content: generate!(#inner #call),
        span: body.span,
    });
    outer
}
