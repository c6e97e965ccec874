//! Code and routes that were made, and never seen to be used.
//!
//! Something that we don't follow may use them. They are run under an unknown context, so that a
//! read which depends on its caller gets a warning.

use super::interned::Interned;
use super::marks::unfollowed;
use super::pass::Pass;
use super::value::{RouteKind, Token, Value};

impl Pass<'_> {
    /// The newest go first, since they may hold and call the older ones.
    pub fn call_strays(&mut self) {
        for (token, maker) in self.made.clone().into_iter().rev() {
            match *token {
                Token::Code { code, .. } if !self.called.contains(&code) => {
                    for (_, function) in code.functions() {
                        self.call_through(&mut unfollowed(maker), token, function, &[Value::NONE]);
                    }
                }
                Token::Route { .. } if self.has_stray_handler(token) => {
                    _ = self.dispatch(&unfollowed(maker), token.into())
                }
                _ => {}
            }
        }
    }

    fn has_stray_handler(&self, token: Interned<Token>) -> bool {
        match *token {
            _ if self.followed.contains(&token) => false,
            Token::Route { kind: RouteKind::Layer, inner, .. } => {
                inner.tokens().any(|route| self.has_stray_handler(route))
            }
            Token::Route { .. } => true,
            _ => false,
        }
    }
}
