//! Functions whose body another macro has moved to a nested function, without the attributes.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{ItemFn, Stmt};

use crate::names;
use crate::parse::annotations::{Annotations, Part};
use crate::parse::item::Function;
use crate::parse::parameters;
use crate::plan::other_macros::is_written_by_cache;
use crate::syntax::mentions;

/// What `#[sqlx::test]` wrote, with `annotations` moved to the user's own function.
pub(crate) fn annotate_test(
    outer: &Function,
    annotations: &Annotations,
    private: &TokenStream,
) -> Option<TokenStream> {
    let body = outer.body.as_ref().ok()?;
    if !outer.sig.inputs.is_empty() || !mentions(&body.content, &[names::TEST_TRAIT]) {
        return None;
    }
    let mut statements = body.statements()?;
    let [Stmt::Item(syn::Item::Fn(test)), harness @ ..] = &mut statements[..] else { return None };
    if test.sig.ident != outer.sig.ident || !mentions(harness.last()?, &[names::TEST_TRAIT]) {
        return None;
    }
    test.attrs.insert(0, annotations.to_attribute(private));
    let mut pointer = Arity(test.sig.inputs.len() - parameters::positions(&test.sig).len());
    harness.iter_mut().for_each(|statement| pointer.visit_stmt_mut(statement));

    let mut outer = outer.clone();
    set_statements(&mut outer, &statements);
    Some(outer.into_token_stream())
}

/// The harness casts the test to `fn(_, _) -> _`, with a `_` for each `#[context]` parameter too.
struct Arity(usize);

impl VisitMut for Arity {
    fn visit_type_fn_ptr_mut(&mut self, pointer: &mut syn::TypeFnPtr) {
        pointer.inputs = pointer.inputs.iter().take(self.0).cloned().collect();
    }
}

/// Gives the body that a cache has nested in `outer` the parameters that are in its key.
pub(crate) fn annotate_uncached(
    outer: &mut Function,
    annotations: &Annotations,
    private: &TokenStream,
) {
    if !annotations.has(Part::Params) || !is_written_by_cache(outer) {
        return;
    }
    let Some(mut statements) = outer.body.as_ref().ok().and_then(|body| body.statements()) else {
        return;
    };
    // The outer function has installed the values already.
    let mut inner = annotations.clone();
    inner.remove(Part::Entry);
    inner.remove(Part::TraitImpl);
    let mut annotate = AnnotateUncached(inner.to_attribute(private));
    statements.iter_mut().for_each(|statement| annotate.visit_stmt_mut(statement));
    set_statements(outer, &statements);
}

struct AnnotateUncached(syn::Attribute);

impl VisitMut for AnnotateUncached {
    fn visit_item_fn_mut(&mut self, function: &mut ItemFn) {
        let is_annotated =
            function.attrs.iter().any(|attribute| Annotations::left_in(attribute).is_some());
        if !is_annotated && function.sig.ident.to_string().ends_with(names::UNCACHED_SUFFIX) {
            function.attrs.push(self.0.clone());
        }
    }
}

fn set_statements(function: &mut Function, statements: &[Stmt]) {
    if let Ok(body) = &mut function.body {
        body.content = quote!(#(#statements)*);
    }
}
