//! Makes the futures and closures in a body remember where they were made.
//!
//! `decide` reads the code once and lists its `decisions`. `rewrite` carries them out.
//! A body stays tokens unless it has a sign of a closure, future or spawn.
//!
//! | Written | Becomes |
//! |---|---|
//! | `async fn`, an async closure | Its body as a wrapped async block, with arguments rebound as the compiler does it |
//! | `async { .. }`, `stream! { .. }` | The same wrapper |
//! | A closure | A capture beside it and a guard as its first statement. It owns the capture if it may escape, and else borrows it, so that the borrow checker stops it from escaping. It is made `move` only if it captures nothing. |
//! | A closure in a variable that may be copied and escape | It takes the capture as an argument, and so stays `Copy`. Each use moves or copies it as before, and adds the capture. |
//! | A closure in an `init` | The same, with a capture that lets go of all but the proved types when the `init` ends |
//! | A spawn's first argument that is no literal or reference | Bound as a whole if the callee takes any type and this is a future or function, or boxed again if it is a boxed `dyn Future` |
//! | A returned `impl Future`, `impl Stream`, `Box::pin(..)` or `.boxed()` | Wrapped if it is a future or stream, and the return type has room for a wrapper |
//! | A closure in `iter().map(..).sum()` or `sort_by` | A guard that is a no-op when the source is one of std's iterators or sequences |
//! | A closure that must be a `fn` pointer, or is in a `const` block | Checked in a nested item, which the function's proof does not reach |
//!
//! A macro sees no types, so each "if" about one is a *probe*: a method that the runtime has for some
//! types and, through `Deref`, for all the rest. `context-runtime/src/expected.rs` finds out the type
//! that a callee expects in the same way.

mod decide;
mod decisions;
mod pieces;
mod rewrite;
mod surroundings;

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{Expr, Signature};

use self::pieces::Piece;
pub(crate) use self::rewrite::{Rewritten, pin_closure};
pub(crate) use self::surroundings::{Role, Surroundings};

pub(crate) fn body(tokens: TokenStream, surroundings: &Surroundings) -> Rewritten {
    carry(tokens.clone(), surroundings, || pieces::statements(tokens))
}

pub(crate) fn init(expr: &Expr, surroundings: &Surroundings) -> Rewritten {
    carry(expr.to_token_stream(), surroundings, || vec![Piece::Expr(Box::new(expr.clone()))])
}

/// Most bodies have nothing to carry, and are not even parsed.
fn carry(
    tokens: TokenStream,
    surroundings: &Surroundings,
    parse: impl FnOnce() -> Vec<Piece>,
) -> Rewritten {
    let may_change = surroundings.opaque_result().is_some() || surroundings.may_carry(&tokens);
    let rewritten = may_change.then(|| {
        // Decisions name nodes by address, so `code` must stay where it is until it is rewritten.
        let mut code = parse();
        let decisions = decide::decide(&code, surroundings);
        rewrite::rewrite(&mut code, decisions, surroundings)
    });
    rewritten.flatten().unwrap_or(Rewritten { code: tokens, ..Rewritten::default() })
}

/// Whether `body` has the parameter `name`, or a reference to it, as the argument of a pool.
pub(crate) fn gives_to_pool(sig: &Signature, body: &TokenStream, name: &Ident) -> bool {
    let surroundings = Surroundings::new(sig, TokenStream::new(), Role::Body);
    decide::decide(&pieces::statements(body.clone()), &surroundings).pooled_params.contains(name)
}
