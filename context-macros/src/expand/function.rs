//! One function.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{Expr, ExprAsync, FnArg, ReturnType, Signature, Visibility};

use super::prelude::{Prelude, after_prelude};
use super::{docs, dynamic, future, hint, rereading, returned};
use crate::interop::{async_trait, order, runtimes};
use crate::parse::annotations::Annotations;
use crate::parse::item::{Body, Function, is_from_async_trait};
use crate::plan::Plan;
use crate::proof;
use crate::syntax::{braces, generate, return_hint};

pub(crate) fn function(
    mut function: Function,
    annotations: &Annotations,
    plan: Plan,
) -> TokenStream {
    if let Some(with_members) = &plan.asks_for_members {
        return generate!(#with_members! { { #annotations } #function });
    }

    let more_macros_follow = function.attrs.iter().any(order::is_macro);
    let documented = (!more_macros_follow).then(|| docs::as_callers_see_it(&function, &plan));
    if function.has_attribute(runtimes::COPY_THE_BODY)
        || ((function.is_main() || runtimes::may_lose_where_clause(&function))
            && !plan.granted.is_empty())
    {
        function = forward_to_inner(function, &plan);
    } else {
        let keep_signature = function.attrs.iter().any(order::must_follow);
        rewrite(&mut function, &plan, keep_signature);
        hint::attach(&mut function.sig, annotations);
    }
    match documented {
        Some(documented) => generate!(#[cfg(doc)] #documented #[cfg(not(doc))] #function),
        None => function.into_token_stream(),
    }
}

fn rewrite(function: &mut Function, plan: &Plan, keep_signature: bool) {
    let has_own_bounds =
        !function.sig.generics.params.is_empty() || function.sig.generics.where_clause.is_some();
    let may_move_body = !function.is_root() && !function.has_attribute(&["track_caller"]);
    if let Function { sig, body: Ok(body), .. } = function {
        body.content = if let Some(content) = rewrite_inner_future(sig, body, plan) {
            content
        } else if sig.asyncness.is_none() {
            plain_body(sig, body, plan, may_move_body)
        } else if plan.entry.is_none() {
            after_prelude(Prelude::new(plan, sig).statements(), body, plan)
        } else if keep_signature {
            future::await_in_place(sig, body, plan)
        } else {
            future::return_entry(sig, body, plan)
        };
    }
    proof::demand(&mut function.sig, plan);
    proof::grant(&mut function.sig, &plan.granted, &plan.private);
    if plan.dispatched {
        dynamic::keep_out_of_vtable(&mut function.sig, &plan.private);
    }
    // Our where-clauses name context types, which may be less visible than the function. The lint
    // for that is allowed only if the user wrote no bounds, so that it hides no mistake of theirs.
    if !has_own_bounds && !plan.granted.is_empty() && !matches!(function.vis, Visibility::Inherited)
    {
        let allow = generate!(#[allow(private_bounds)]);
        function.attrs.extend(
            syn::parse::Parser::parse2(syn::Attribute::parse_outer, allow).into_iter().flatten(),
        );
    }
}

fn plain_body(sig: &mut Signature, body: &Body, plan: &Plan, may_move_body: bool) -> TokenStream {
    let prelude = Prelude::of_plain_function(plan, sig);
    let (body, uses) = rereading::in_returned_blocks(body, plan, &prelude);
    let (open_scope, statements) = (prelude.open_scope(), prelude.statements());
    let statements = generate!(#open_scope #statements #uses);
    match returned::Work::nominated_by(sig, may_move_body).filter(|_| plan.entry.is_some()) {
        Some(work) => work.in_entry(sig, statements, &body, plan),
        None => after_prelude(statements, &body, plan),
    }
}

/// For an async function that another macro has already turned into a plain one.
fn rewrite_inner_future(sig: &Signature, body: &Body, plan: &Plan) -> Option<TokenStream> {
    let is_method = is_from_async_trait(sig);
    let find = match sig.asyncness {
        Some(_) => return None,
        None if is_method => async_trait::FIND_FUTURE,
        None => runtimes::finder(sig, body, plan)?,
    };
    let mut statements = body.statements()?;
    let slot = find(&mut statements)?;
    let Expr::Async(block) = slot else { return None };

    let (span, prelude) = (block.async_token.span, Prelude::new(plan, sig).statements());
    let block = if is_method {
        let prelude = async_trait::rename_self(prelude);
        let rewrite = |body: &Body| after_prelude(prelude.clone(), body, plan);
        async_trait::rewrite_body(&mut block.block, plan, &rewrite)
            .then(|| block.to_token_stream())?
    } else {
        let ExprAsync { async_token, capture, block, .. } = &*block;
        let (body, hint) = (Body::of(block), return_hint(&sig.output, &plan.private));
        let block = braces(body.span, after_prelude(generate!(#hint #prelude), &body, plan));
        quote::quote!(#async_token #capture #block)
    };
    *slot = Expr::Verbatim(future::in_entry(block, plan, span));
    Some(quote::quote!(#(#statements)*))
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
