//! `#[sqlx::test]`, which moves the body to a nested function and leaves the attributes behind.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Stmt;
use syn::visit_mut::VisitMut;

use crate::parse::annotations::Annotations;
use crate::parse::item::Function;
use crate::parse::parameters;
use crate::syntax::mentions;

/// `#[sqlx::test]` moves the body to a nested function, which it runs through this trait.
const TEST_TRAIT: &str = "TestFn";
/// For a test without arguments, it gives this function the body as an async block.
pub(super) const RUNS_TEST_BLOCK: &str = "test_block_on";

/// What `#[sqlx::test]` wrote, with `annotations` moved to the user's own function.
pub(crate) fn annotate_test(
    outer: &Function,
    annotations: &Annotations,
    private: &TokenStream,
) -> Option<TokenStream> {
    let body = outer.body.as_ref().ok()?;
    if !outer.sig.inputs.is_empty() || !mentions(&body.content, &[TEST_TRAIT]) {
        return None;
    }
    let mut statements = body.statements()?;
    let [Stmt::Item(syn::Item::Fn(test)), harness @ ..] = &mut statements[..] else { return None };
    if test.sig.ident != outer.sig.ident || !mentions(harness.last()?, &[TEST_TRAIT]) {
        return None;
    }
    test.attrs.insert(0, annotations.to_attribute(private));
    let mut pointer = Arity(test.sig.inputs.len() - parameters::positions(&test.sig).len());
    harness.iter_mut().for_each(|statement| pointer.visit_stmt_mut(statement));

    let mut outer = outer.clone();
    outer.set_statements(&statements);
    Some(outer.into_token_stream())
}

/// The harness casts the test to `fn(_, _) -> _`, with a `_` for each `#[context]` parameter too.
struct Arity(usize);

impl VisitMut for Arity {
    fn visit_type_fn_ptr_mut(&mut self, pointer: &mut syn::TypeFnPtr) {
        pointer.inputs = pointer.inputs.iter().take(self.0).cloned().collect();
    }
}
