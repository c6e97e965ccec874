//! Code and routes that were made, and never seen to be used.
//!
//! Something that we don't follow may use them, such as a list with two owners. Such code is tried
//! at every call of its type, and failing that under an unknown context, so that a read which may
//! miss gets a warning. So are the destructors of context values, which run wherever the last
//! holder lets go.

use super::context::{Context, Kind};
use super::interned::Interned;
use super::marks::unfollowed;
use super::pass::Pass;
use super::value::{RouteKind, Token, Value};

impl Pass<'_> {
    /// Returns whether there are new ones, which the next pass then tries.
    pub fn note_strays(&mut self) -> bool {
        let known = self.known.strays.len();
        for (token, _) in &self.made {
            if let Token::Code { code, .. } = **token
                && !token.is_service()
                && !self.called.contains(&code)
                && code.methods().any(|function| self.graph.matters(function))
            {
                self.known.strays.insert(code);
            }
        }
        self.known.strays.len() > known && !self.finish()
    }

    /// The newest go first, since they may hold and call the older ones.
    pub fn call_strays(&mut self) {
        for destructor in self.graph.value_destructors.iter().filter(|it| self.graph.matters(**it))
        {
            self.visit_from(None, Context::empty(Kind::Unknown).into(), *destructor, &[]);
        }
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
