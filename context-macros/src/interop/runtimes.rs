//! The `main` and `test` macros of runtimes, and axum's debug macros.
//!
//! Once one of these has made an async function a plain one, the context belongs to the future
//! inside. Around the whole function it would be around every task of the runtime.

use syn::{Expr, FnArg, Pat, Signature, Stmt};

use super::order;
use super::sqlx::RUNS_TEST_BLOCK;
use crate::parse::item::{Body, Function};
use crate::plan::Plan;
use crate::syntax::{mentions, path_names};

/// These copy the body without the where-clause, so the body moves to an inner function.
pub(crate) const COPY_THE_BODY: &[&str] = &["debug_handler", "debug_middleware"];

/// A runtime's macro, such as async-std's or sqlx's, may write the signature anew. tokio's does not.
pub(crate) fn may_lose_where_clause(function: &Function) -> bool {
    let Signature { asyncness, inputs, generics, .. } = &function.sig;
    let is_tokio = function.attrs.iter().any(|attribute| {
        path_names(attribute.path()).first().is_some_and(|first| first == "tokio")
    });
    // An attribute on a parameter, such as rstest's `#[future]`, may change its type.
    let is_plain = |input: &FnArg| matches!(input, FnArg::Typed(param) if !param.attrs.iter().any(order::is_macro));
    // Anything but a test may be in an impl, whose `Self` an inner function would lose.
    let can_forward =
        inputs.is_empty() || (function.has_attribute(&["test"]) && inputs.iter().all(is_plain));
    function.has_attribute(&["main", "test"])
        && !is_tokio
        && asyncness.is_some()
        && can_forward
        && generics.params.is_empty()
}

/// Finds the user's async block among the statements that such a macro wrote.
pub(crate) type FindFuture = fn(&mut [Stmt]) -> Option<&mut Expr>;

/// `None` if the body has no sign of such a macro.
pub(crate) fn finder(sig: &Signature, body: &Body, plan: &Plan) -> Option<FindFuture> {
    // Around the whole of a test that sqlx blocks on, an `init` could not await.
    let mut inits = plan.entry.iter().flat_map(|entry| &entry.inits);
    if inits.any(|init| mentions(&init.expr, &["await"]))
        && mentions(&body.content, &[RUNS_TEST_BLOCK])
    {
        return Some(future_in_last_call);
    }
    (sig.inputs.is_empty() && mentions(&body.content, &["block_on"])).then_some(blocked_on_future)
}

/// `Box::pin(async move { .. })`, or sqlx's `test_block_on(async { .. })`.
pub(super) fn future_in_last_call(statements: &mut [Stmt]) -> Option<&mut Expr> {
    match statements.last_mut()? {
        Stmt::Expr(Expr::Call(call), None) => call.args.first_mut(),
        _ => None,
    }
}

/// tokio's `let body = async { .. }; ..`, or actix's `<System>::new().block_on(async { .. })`.
fn blocked_on_future(statements: &mut [Stmt]) -> Option<&mut Expr> {
    match statements {
        [Stmt::Local(first), .., Stmt::Expr(Expr::Block(last), _)] => {
            let is_body = matches!(&first.pat, Pat::Ident(name) if name.ident == "body");
            let is_tokio = is_body && !last.attrs.is_empty() && mentions(last, &["enable_all"]);
            first.init.as_mut().filter(|_| is_tokio).map(|init| &mut *init.expr)
        }
        [Stmt::Expr(Expr::MethodCall(call), None)] => {
            let is_actix = call.method == "block_on" && mentions(&call.receiver, &["System"]);
            call.args.first_mut().filter(|_| is_actix)
        }
        _ => None,
    }
}
