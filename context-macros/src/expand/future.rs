//! Async entries, whose body becomes a wrapped async block.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{FnArg, Pat, PatType, ReturnType, Signature, Type, TypeParamBound};

use super::prelude::{Prelude, after_prelude};
use crate::parse::item::Body;
use crate::plan::{Entry, Plan};
use crate::syntax::{
    any_ident, braces, cfg_attributes, first_span, flatten, generate, generate_at, generated_at,
    is_punct, is_word, last_name, may_be_generic, mentions, output_type, plain_type, return_hint,
    starts_uppercase,
};

/// Turns `async fn` into `fn -> impl Future`. Awaiting the wrapper in an `async fn` would store each
/// argument twice, and add a step to each poll.
pub(super) fn return_entry(sig: &mut Signature, body: &Body, plan: &Plan) -> TokenStream {
    let private = &plan.private;
    let (hint, prelude) = (return_hint(&sig.output, private), Prelude::new(plan, sig).statements());
    let arguments = move_arguments(sig);
    let mut content = after_prelude(generate!(#hint #arguments #prelude), body, plan);
    if let Some((helper, expect)) = closure_hint(sig, body) {
        content = generate!(#helper #expect(#content));
    }
    let block = braces(body.span, content);

    let keyword = sig.asyncness.take().map_or(body.span, |keyword| keyword.span);
    let output = output_type(&sig.output, private);
    let (arrow, span) = match &sig.output {
        ReturnType::Type(arrow, ty) => (*arrow, first_span(ty)),
        ReturnType::Default => (syn::Token![->](generated_at(keyword)), keyword),
    };
    // From edition 2024, so that it captures every lifetime, as `async fn` does.
    let future = generate_at!(span=> impl #private::Future<Output = #output>);
    let future = syn::parse2(future.clone()).unwrap_or(Type::Verbatim(future));
    sig.output = ReturnType::Type(arrow, Box::new(future));
    sig.fn_token.span = keyword;
    in_entry(generate_at!(keyword=> async move #block), plan, keyword)
}

/// A closure takes its signature from an `impl Fn`, which `return_hint` can't name. This gives an
/// identity function with that bound, and the path to call it by.
fn closure_hint(sig: &Signature, body: &Body) -> Option<(TokenStream, TokenStream)> {
    let ReturnType::Type(_, ty) = &sig.output else { return None };
    let Type::ImplTrait(opaque) = plain_type(ty) else { return None };
    let bound = opaque.bounds.iter().find(|bound| {
        matches!(bound, TypeParamBound::Trait(bound) if last_name(&bound.path).trim_start_matches("Async").starts_with("Fn"))
    })?;
    let mut outer: Vec<Ident> = Vec::new();
    any_ident(bound, |name| {
        if may_be_generic(name, sig) && !outer.contains(name) {
            outer.push(name.clone());
        }
        false
    });
    let tokens = flatten(bound);
    let pairs = || tokens.iter().zip(tokens.iter().skip(1));
    let is_out_of_reach = |name: &Ident| {
        let name = name.to_string();
        let has_projection = pairs().any(|(ty, next)| is_word(ty, &name) && is_punct(next, ':'));
        !starts_uppercase(&name) || name == "Self" || has_projection
    };
    let ends_in_statement = matches!(body.content.clone().into_iter().last()?, TokenTree::Punct(last) if last.as_char() == ';');
    if ends_in_statement
        || outer.iter().any(is_out_of_reach)
        || mentions(bound, &["impl"])
        || pairs().any(|(quote, name)| is_punct(quote, '\'') && !is_word(name, "static"))
    {
        return None;
    }
    let helper = generate!(fn __expect<#(#outer,)* __Closure: #bound>(closure: __Closure) -> __Closure { closure });
    Some((helper, generate!(__expect::<#(#outer,)* _>)))
}

/// Keeps `async fn` for the macro that follows, such as `#[tokio::test]`, which needs it.
pub(super) fn await_in_place(sig: &Signature, body: &Body, plan: &Plan) -> TokenStream {
    let (hint, prelude) =
        (return_hint(&sig.output, &plan.private), Prelude::new(plan, sig).statements());
    let block = braces(body.span, after_prelude(generate!(#hint #prelude), body, plan));
    let future = in_entry(generate!(async #block), plan, body.span);
    generate!(#future.await)
}

/// `future` in a scope of its own, if the function is an entry.
pub(super) fn in_entry(future: TokenStream, plan: &Plan, span: Span) -> TokenStream {
    let (private, Some(Entry { isolate, inits, .. })) = (&plan.private, &plan.entry) else {
        return future;
    };
    let future = match inits.iter().any(|init| init.owned.is_some()) {
        true => generate_at!(span=> #private::watch_locks(#future)),
        false => future,
    };
    generate_at!(span=> #private::Entry::<_, #isolate>::new(#future))
}

/// Rebinds each argument just as the compiler does for `async fn`, so that all of them move into
/// a future or closure, take no more room there, and are dropped in the same order.
pub(super) fn move_arguments(sig: &mut Signature) -> TokenStream {
    let mut taken = Vec::new();
    let rebind = |(index, input): (usize, &mut FnArg)| match input {
        FnArg::Receiver(receiver) => {
            let receiver = receiver.self_token;
            generate!(let _ = &#receiver;)
        }
        FnArg::Typed(param) => {
            let attrs = std::mem::take(&mut param.attrs);
            let cfgs = cfg_attributes(&attrs);
            param.attrs = cfgs.clone();
            match rename(param, index, &mut taken) {
                // Clippy takes `let _permit = _permit;` for a mistake.
                (name, pattern)
                    if plain_binding(&pattern).is_some() && name.to_string().starts_with('_') =>
                {
                    generate!(#(#attrs)* let #pattern = ::core::convert::identity(#name);)
                }
                (name, pattern) if plain_binding(&pattern).is_some() => {
                    generate!(#(#attrs)* let #pattern = #name;)
                }
                (name, pattern) => {
                    generate!(#(#cfgs)* let mut #name = #name; #(#attrs)* let #pattern = #name;)
                }
            }
        }
    };
    sig.inputs.iter_mut().enumerate().map(rebind).collect()
}

fn plain_binding(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
            Some(&binding.ident)
        }
        _ => None,
    }
}

/// Gives a parameter a hygienic name, its own if it has one, and returns that and its pattern.
/// A macro can write two parameters whose names differ only in their hygiene.
pub(super) fn rename(param: &mut PatType, index: usize, taken: &mut Vec<Ident>) -> (Ident, Pat) {
    let mut name = plain_binding(&param.pat)
        .filter(|name| !taken.contains(name))
        .cloned()
        .unwrap_or_else(|| quote::format_ident!("__argument{index}"));
    taken.push(name.clone());
    name.set_span(generated_at(first_span(&param.pat)));
    let pattern = std::mem::replace(&mut *param.pat, Pat::Verbatim(name.to_token_stream()));
    (name, pattern)
}
