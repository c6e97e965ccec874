//! What is emitted beside an error: the item, in a form that adds no errors of its own.

use proc_macro2::TokenStream;
use quote::ToTokens;

use crate::item::{Function, Item};
use crate::params;
use crate::request::Request;
use crate::syntax::{Errors, generate};

pub(crate) fn without_context(item: Item, request: &Request, private: &TokenStream) -> TokenStream {
    match item {
        Item::Function(function) => function_without_context(*function, request, private),
        Item::Block(mut block) => {
            for member in &mut block.members {
                let mut request = Request::default();
                if let Item::Function(function) = member {
                    params::take(function, &mut request, &mut Errors::default());
                }
                *member = Item::Other(without_context(member.clone(), &request, private));
            }
            block.into_token_stream()
        }
        Item::Other(other) => other,
    }
}

/// Its `#[context]` parameters become locals, so that the editor still knows their types.
pub(crate) fn function_without_context(
    mut function: Function,
    request: &Request,
    private: &TokenStream,
) -> TokenStream {
    crate::handed::strip_unbound(&mut function.sig);
    if let Ok(body) = &mut function.body {
        let locals = params::written(request).into_iter().map(|param| {
            let (pattern, ty) = (param.pat, param.ty);
            generate!(#[allow(unused)] let #pattern: #ty = #private::unreachable();)
        });
        let content = crate::carry::strip_unbound(body.content.clone());
        body.content = generate!(#(#locals)* #content);
    }
    function.into_token_stream()
}
