//! What a body does with a parameter, as far as its tokens tell.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::Signature;

use crate::names;
use crate::syntax::{format_arguments, is_punct, is_word, mentions_variable};

/// Calls `visit` for each `name` in `tokens`, with the tokens before and after it in its group.
pub(super) fn each_mention(
    tokens: TokenStream,
    name: &Ident,
    visit: &mut impl FnMut(&[TokenTree], &[TokenTree]),
) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => each_mention(group.stream(), name, visit),
            TokenTree::Ident(ident) if ident == name => {
                visit(&tokens[..index], &tokens[index + 1..]);
            }
            TokenTree::Literal(text)
                if format_arguments(&text.to_string()).any(|it| name == it) =>
            {
                visit(&[], &[]);
            }
            _ => {}
        }
    }
}

fn starts_with_arguments(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Parenthesis)
}

/// Work that is only run can become any type that runs. Every doubt counts as passing it on.
pub(super) struct Uses {
    pub(super) is_only_called: bool,
    pub(super) is_only_awaited: bool,
    /// It is only called, in a body with no closure or async block, and not within a macro call.
    pub(super) is_called_directly: bool,
}

impl Uses {
    /// `None` if there are none.
    pub(super) fn of(name: &Ident, body: &TokenStream) -> Option<Self> {
        let mut uses = None;
        each_mention(body.clone(), name, &mut |before, after| {
            // `#[async_trait]` writes `let name = name;`.
            let is_moved_to_itself = matches!(before, [.., TokenTree::Ident(it), is] if it == name && is_punct(is, '='))
                || matches!(after, [is, TokenTree::Ident(it), ..] if it == name && is_punct(is, '='));
            let ends = |at: usize| after.get(at).is_some_and(|it| is_punct(it, ';'));
            if is_moved_to_itself && (ends(0) || ends(2)) {
                return;
            }
            let uses = uses.get_or_insert(Self {
                is_only_called: true,
                is_only_awaited: true,
                is_called_directly: false,
            });
            uses.is_only_called &= starts_with_arguments(after);
            uses.is_only_awaited &=
                matches!(after, [dot, word, ..] if is_punct(dot, '.') && is_word(word, "await"));
        });
        uses.map(|uses: Self| Self {
            is_called_directly: uses.is_only_called && !may_defer(body.clone(), name),
            ..uses
        })
    }
}

fn may_defer(tokens: TokenStream, name: &Ident) -> bool {
    let mut follows_bang = false;
    tokens.into_iter().any(|token| {
        let is_macro_call = std::mem::replace(&mut follows_bang, is_punct(&token, '!'));
        match &token {
            TokenTree::Group(group) => {
                (is_macro_call && mentions_variable(group, name)) || may_defer(group.stream(), name)
            }
            token => {
                is_punct(token, '|') || is_word(token, "async") || is_word(token, "macro_rules")
            }
        }
    })
}

/// Whether a function calls itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Recursion {
    Unseen,
    /// It calls a method or a path that ends in its own name.
    Namesake,
    /// It calls a method of its own name on a variable, as it would on a child node.
    OnVariable,
    Direct,
}

impl Recursion {
    pub(super) fn of(sig: &Signature, body: &TokenStream) -> Self {
        let is_method = sig.receiver().is_some();
        // An executor in a variable is the one namesake that is sure to be asked for.
        let is_spawn = sig.ident.to_string().starts_with(names::SPAWN);
        let mut most = Self::Unseen;
        each_mention(body.clone(), &sig.ident, &mut |before, after| {
            let is_call =
                starts_with_arguments(after) || after.first().is_some_and(|it| is_punct(it, ':'));
            let is_self = |token| is_word(token, "self") || is_word(token, "__self");
            let found = match before {
                _ if !is_call => Self::Unseen,
                [.., receiver, dot] if is_punct(dot, '.') && is_self(receiver) => Self::Direct,
                [.., owner, TokenTree::Ident(_), dot]
                    if is_punct(dot, '.') && is_method && !is_punct(owner, '.') && !is_spawn =>
                {
                    Self::OnVariable
                }
                [TokenTree::Ident(_), dot] if is_punct(dot, '.') && is_method && !is_spawn => {
                    Self::OnVariable
                }
                [.., dot] if is_punct(dot, '.') && is_method => Self::Namesake,
                [.., dot] if is_punct(dot, '.') => Self::Unseen,
                [.., owner, first, second] if is_punct(first, ':') && is_punct(second, ':') => {
                    if is_word(owner, "Self") {
                        Self::Direct
                    } else {
                        Self::Namesake
                    }
                }
                _ if is_method => Self::Unseen,
                _ => Self::Direct,
            };
            most = most.max(found);
        });
        most
    }
}
