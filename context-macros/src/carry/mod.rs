//! Makes the futures and closures in a body remember where they were made.
//!
//! `decide` reads the code once and lists its `decisions`. `rewrite` carries them out.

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
