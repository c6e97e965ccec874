//! What is emitted beside an error: the item, in a form that adds no errors of its own.

use proc_macro2::TokenStream;
use quote::ToTokens;

use crate::errors::Errors;
use crate::parse::annotations::Annotations;
use crate::parse::item::{Function, Item};
use crate::parse::parameters;
use crate::syntax::generate;

pub(crate) fn without_context(
    item: Item,
    annotations: &Annotations,
    private: &TokenStream,
) -> TokenStream {
    match item {
        Item::Function(function) => function_without_context(*function, annotations, private),
        Item::Block(mut block) => {
            for member in &mut block.members {
                let mut annotations = Annotations::default();
                if let Item::Function(function) = member {
                    parameters::take(function, &mut annotations, &mut Errors::default());
                }
                *member = Item::Other(without_context(member.clone(), &annotations, private));
            }
            block.into_token_stream()
        }
        Item::Other(other) => other,
    }
}

/// Its `#[context]` parameters become locals, so that the editor still knows their types.
pub(crate) fn function_without_context(
    mut function: Function,
    annotations: &Annotations,
    private: &TokenStream,
) -> TokenStream {
    if let Ok(body) = &mut function.body {
        let locals = parameters::written(annotations).into_iter().map(|param| {
            let (pattern, ty) = (param.pat, param.ty);
            generate!(#[allow(unused)] let #pattern: #ty = #private::unreachable();)
        });
        let content = crate::syntax::strip_unbound(body.content.clone());
        body.content = generate!(#(#locals)* #content);
    }
    function.into_token_stream()
}
