//! Macro calls, whose arguments are searched for expressions.

use proc_macro2::{Delimiter, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, Expr, Macro};

use super::position::{Position, Site, Usage};
use super::regions::{Chance, Kind};
use super::state::{Decider, Mention, Now};
use super::variables;
use crate::carry::decisions::{FUNCTION, Node, Step, Wrapper};
use crate::carry::pieces::{self, Piece};
use crate::names;
use crate::syntax::{
    any_ident, flatten, format_arguments, is_punct, is_unbound, is_word, last_name, mentions,
};

impl Decider<'_> {
    /// The name by which a macro is recognised. One that the function defines has none.
    fn known_name(&self, call: &Macro) -> String {
        let name = last_name(&call.path);
        let is_own = self.local_macros.contains(&name) || self.renames.contains_key(&name);
        if is_own { String::new() } else { name }
    }

    pub(super) fn may_leave(&self, call: &Macro) -> bool {
        let name = &*self.known_name(call);
        names::LEAVING_MACROS.contains(&name) || !names::TRANSPARENT_MACROS.contains(&name)
    }

    /// `at` is `None` for a statement.
    pub(super) fn macro_call(&mut self, call: &Macro, attrs: &[Attribute], at: Option<Position>) {
        let (node, name) = (Node::of_macro(call), &*self.known_name(call));
        let is_transparent = names::TRANSPARENT_MACROS.contains(&name);
        if !is_transparent {
            // It may use variables that its arguments don't name.
            self.capture("a macro's variable", FUNCTION, true, |_| {});
        }
        if names::NOT_CODE.contains(&name) {
            return;
        }
        let is_frozen = self.now.is_frozen || attrs.iter().any(is_unbound);
        let is_named_stream = names::STREAM_MACROS.contains(&&*last_name(&call.path));
        let has_yield = mentions(&call.tokens, &["yield"]) && !is_transparent;
        let is_stream = has_yield && (is_named_stream || !self.now.in_stream);
        let mut now = Now { is_frozen, in_macro: true, ..self.now };
        let arguments = if is_stream && is_named_stream {
            let arguments = pieces::statements(call.tokens.clone());
            self.under(Now { in_stream: true, ..now }, |this| {
                this.deferred(node, (true, false), |this| {
                    this.pieces(&arguments, Position::default())
                });
            });
            arguments
        } else {
            let arguments = pieces::scan(call.tokens.clone());
            let at =
                position_of_arguments(node, &last_name(&call.path), name, at.unwrap_or_default());
            now.is_frozen |= self.is_left_alone(call);
            now.is_printed |= names::PRINTING.contains(&name) && arguments.len() <= 2;
            now.in_unknown_macro |= matches!(at.site, Site::Shape | Site::Pinned);
            now.in_stream |= is_stream;
            match name {
                names::MATCHES => self.under(now, |this| this.value_and_pattern(&arguments, at)),
                _ => self.under(now, |this| this.pieces(&arguments, at)),
            }
            arguments
        };

        let quoting = names::QUOTING.iter().find(|(known, _)| *known == name);
        if let (Some((_, message)), [_] | [_, Piece::Token(_)]) = (quoting, &arguments[..]) {
            self.push(node, Step::Quote(message));
        }
        self.push(node, Step::Host);
        if !is_frozen && (is_stream || is_named_stream) && at.is_some() {
            self.push(node, Step::Wrap(Wrapper::Stream { has_yield }));
        }
        self.decisions.arguments.insert(node, arguments);
    }

    fn value_and_pattern(&mut self, arguments: &[Piece], at: Position) {
        let (value, pattern) = arguments.split_at(arguments.len().min(1));
        self.pieces(value, at);
        let is_before_guard = |it: &&Piece| !matches!(it, Piece::Token(it) if is_word(it, "if"));
        pattern.iter().take_while(is_before_guard).for_each(|it| self.declare_pattern_words(it));
        self.pieces(pattern, at);
    }

    /// Arguments with no sign of anything to carry keep their tokens.
    fn is_left_alone(&self, call: &Macro) -> bool {
        let returns =
            self.surroundings.opaque_result().is_some() && mentions(&call.tokens, &["return"]);
        let is_renamed = any_ident(&call.tokens, |it| self.renames.contains_key(&it.to_string()));
        !(self.surroundings.may_carry(&call.tokens) || returns || is_renamed)
    }

    pub(super) fn pieces(&mut self, all: &[Piece], at: Position) {
        for (index, piece) in all.iter().enumerate() {
            match piece {
                Piece::Statements(statements) => {
                    self.statements(statements, |this, tail| this.tail(tail, at));
                }
                Piece::Expr(expr) => {
                    // `pattern = future =>` or `pattern =>`, as in `select!`.
                    if matches!(all.get(index + 1), Some(Piece::Token(it)) if is_punct(it, '=')) {
                        let pattern = if let Expr::Assign(it) = &**expr { &it.left } else { expr };
                        self.declare_pattern_words(pattern);
                    }
                    self.expr(expr, at);
                }
                Piece::Group(_, inner) => {
                    self.pieces(inner, Position { site: at.site, ..Position::with(Usage::Unknown) })
                }
                Piece::Token(token) if !is_field(&all[..index]) => {
                    let is_callee = all.get(index + 1).is_some_and(follows_callee);
                    let mention = if is_callee { Mention::Word } else { Mention::Value };
                    self.word(token, mention, Usage::Unknown);
                }
                Piece::Token(_) | Piece::Item(_) => {}
            }
        }
    }

    /// It can use the variables that are in scope, in code that is not rewritten.
    pub(super) fn macro_definition(&mut self, definition: &Macro) {
        let spawns = any_ident(&definition.tokens, |word| word.to_string().contains(names::SPAWN));
        self.within(if spawns { Kind::Spawn } else { Kind::Block(Chance::Surely) }, |this| {
            for token in flatten(&definition.tokens) {
                this.word(&token, Mention::Word, Usage::Read);
            }
        });
    }

    /// They may shadow variables, so what follows is no sure use of those.
    fn declare_pattern_words(&mut self, pattern: &impl ToTokens) {
        for token in flatten(pattern) {
            if let TokenTree::Ident(name) = token {
                if self.variables.kind_of(&name).is_some() {
                    self.declare(name, variables::Kind::PatternWord, true);
                }
            }
        }
    }

    pub(super) fn word(&mut self, token: &TokenTree, mention: Mention, usage: Usage) {
        let (at, read) = (Position::with(usage), Position::with(Usage::Read));
        match token {
            TokenTree::Ident(name) => {
                self.mention((&name.unraw().to_string(), name.span()), mention, None, at)
            }
            TokenTree::Literal(text) => {
                for word in format_arguments(&text.to_string()) {
                    self.mention((word, text.span()), Mention::Word, None, read);
                }
            }
            TokenTree::Group(_) | TokenTree::Punct(_) => {}
        }
    }
}

fn position_of_arguments(node: Node, written: &str, name: &str, at: Position) -> Position {
    let unknown = Position::with(Usage::Unknown);
    match name {
        names::VEC => at.part(),
        names::PINNING_MACRO => Position { site: Site::Pinned, host: Some(node), ..unknown },
        _ if names::TRANSPARENT_MACROS.contains(&name) => unknown,
        _ if written.contains(names::SPAWN) => Position { site: Site::Spawning, ..unknown },
        _ => Position { site: Site::Shape, ..unknown },
    }
}

/// After one dot, but not after the two of a range.
fn is_field(before: &[Piece]) -> bool {
    let is_dot = |piece: &&Piece| matches!(piece, Piece::Token(token) if is_punct(token, '.'));
    before.iter().rev().take(2).take_while(is_dot).count() == 1
}

fn follows_callee(next: &Piece) -> bool {
    match next {
        Piece::Group(group, _) => group.delimiter() == Delimiter::Parenthesis,
        Piece::Token(TokenTree::Punct(punct)) => {
            punct.spacing() == proc_macro2::Spacing::Joint && punct.as_char() == ':'
        }
        _ => false,
    }
}
