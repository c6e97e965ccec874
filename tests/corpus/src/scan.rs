//! Finds the functions in a file. It reads tokens, so it also sees into macros and their templates.

use std::ops::Range;

use anyhow::{Result, anyhow};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Owner {
    #[default]
    None,
    Inherent,
    Trait(String),
    TraitImpl(String),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub line: usize,
    /// From its first attribute. Ours goes there, so that `#[instrument]` never sees the parameter.
    pub bytes: Range<usize>,
    pub owner: Owner,
    /// The macro call that it is an argument of.
    pub in_macro: Option<String>,
    pub is_const: bool,
    pub has_receiver: bool,
    /// A test, or `main`.
    pub is_root: bool,
    /// Where a first parameter goes, and whether that is straight after a lone receiver.
    pub first_parameter: (usize, bool),
    pub parameter_types: Vec<Range<usize>>,
    pub output: Range<usize>,
    /// From the parameters to the body.
    pub signature: Range<usize>,
}

impl Function {
    pub fn is_property(&self) -> bool {
        self.in_macro.as_deref() == Some("quickcheck")
    }

    pub fn is_test(&self) -> bool {
        self.is_property() || (self.is_root && self.name != "main")
    }
}

#[derive(Default)]
pub struct Items {
    pub functions: Vec<Function>,
    /// Each trait's name, and where its attribute goes.
    pub traits: Vec<(String, usize)>,
    /// Where the name before each `::<` starts, and where its last argument ends.
    pub turbofishes: Vec<(usize, usize)>,
}

pub fn scan(source: &str) -> Result<Items> {
    let tokens: TokenStream = source.parse().map_err(|error| anyhow!("{error}"))?;
    let mut items = Items::default();
    items.walk(tokens, &Owner::None, None);
    Ok(items)
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

fn group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

fn start(token: &TokenTree) -> usize {
    token.span().byte_range().start
}

fn end(token: &TokenTree) -> usize {
    token.span().byte_range().end
}

/// The tokens that are not within `<..>`, with their indices. A closing `>` is one of them.
fn outside_generics(tokens: &[TokenTree]) -> impl Iterator<Item = (usize, &TokenTree)> {
    let mut depth = 0_usize;
    tokens.iter().enumerate().filter(move |&(index, token)| {
        let is_arrow = index > 0 && is(tokens.get(index - 1), "-");
        depth += usize::from(is(Some(token), "<"));
        depth = depth.saturating_sub(usize::from(is(Some(token), ">") && !is_arrow));
        depth == 0
    })
}

/// Inner attributes belong to what is around the item.
fn item_start(before: &[TokenTree], keyword: &TokenTree) -> usize {
    let inner = before.chunks(3).take_while(|it| is(it.first(), "#") && is(it.get(1), "!"));
    start(before.get(inner.count() * 3).unwrap_or(keyword))
}

fn parameter_types(list: &[TokenTree]) -> Vec<Range<usize>> {
    let commas = outside_generics(list).filter(|(_, token)| is(Some(token), ","));
    let mut from = 0;
    let type_before = |comma: usize| {
        let parameter = list.get(std::mem::replace(&mut from, comma + 1)..comma)?;
        let colon = parameter.iter().find(|token| is(Some(token), ":"))?;
        Some(end(colon)..end(parameter.last()?))
    };
    commas.map(|(index, _)| index).chain([list.len()]).filter_map(type_before).collect()
}

fn name_at(tokens: &[TokenTree]) -> Option<String> {
    match tokens {
        [TokenTree::Ident(name), ..] => Some(name.to_string()),
        [dollar, TokenTree::Ident(name), ..] if is(Some(dollar), "$") => Some(format!("${name}")),
        // `paste!` joins a name from pieces.
        [pieces, ..] => group(pieces, Delimiter::Bracket).map(Group::to_string),
        _ => None,
    }
}

/// What the braces after `header` hold.
fn owner_after(header: &[TokenTree]) -> Owner {
    let words: Vec<&TokenTree> = outside_generics(header)
        .map(|(_, token)| token)
        .filter(|token| matches!(token, TokenTree::Ident(_)))
        .take_while(|word| !is(Some(word), "where"))
        .collect();
    let find = |keyword| words.iter().position(|word| is(Some(word), keyword));
    match (find("fn"), find("trait"), find("impl"), find("for")) {
        (None, Some(keyword), ..) if keyword + 1 < words.len() => {
            Owner::Trait(words[keyword + 1].to_string())
        }
        (function, _, Some(keyword), _) if function.is_some_and(|at| at < keyword) => Owner::None,
        (_, _, Some(keyword), Some(target)) if keyword < target => {
            Owner::TraitImpl(words[target - 1].to_string())
        }
        (_, _, Some(_), _) => Owner::Inherent,
        _ => Owner::None,
    }
}

impl Items {
    fn walk(&mut self, tokens: TokenStream, owner: &Owner, in_macro: Option<&str>) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut item = 0;
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[item..index], &tokens[index + 1..]);
            match token {
                TokenTree::Group(group) => self.walk_group(group, before, owner, in_macro),
                _ if is(Some(token), "fn") => {
                    self.functions.extend(function(before, token, after, owner, in_macro));
                }
                _ if is(Some(token), "trait") => {
                    self.traits
                        .extend(name_at(after).map(|name| (name, item_start(before, token))));
                }
                _ if is(after.first(), ":") && is(after.get(1), ":") && is(after.get(2), "<") => {
                    let close = outside_generics(&after[2..]).next();
                    let last = close.map(|(close, _)| {
                        &after[close + usize::from(!is(after.get(close + 1), ","))]
                    });
                    self.turbofishes.extend(last.map(|last| (start(token), end(last))));
                }
                _ => {}
            }
            if is(Some(token), ";") || group(token, Delimiter::Brace).is_some() {
                item = index + 1;
            }
        }
    }

    fn walk_group(
        &mut self,
        inner: &Group,
        before: &[TokenTree],
        owner: &Owner,
        in_macro: Option<&str>,
    ) {
        match before {
            [.., keyword, _, _] if is(Some(keyword), "macro_rules") => {
                let rules: Vec<TokenTree> = inner.stream().into_iter().collect();
                for pair in rules.windows(2) {
                    if let (true, TokenTree::Group(template)) = (is(pair.first(), ">"), &pair[1]) {
                        self.walk(template.stream(), &Owner::None, None);
                    }
                }
            }
            [.., TokenTree::Ident(name), bang] if is(Some(bang), "!") => {
                self.walk(inner.stream(), owner, Some(&name.to_string()));
            }
            _ if inner.delimiter() != Delimiter::Brace => {
                self.walk(inner.stream(), owner, in_macro);
            }
            _ => {
                let owner = owner_after(before);
                self.walk(inner.stream(), &owner, in_macro.filter(|_| owner != Owner::None));
            }
        }
    }
}

fn function(
    before: &[TokenTree],
    keyword: &TokenTree,
    after: &[TokenTree],
    owner: &Owner,
    in_macro: Option<&str>,
) -> Option<Function> {
    let name = name_at(after)?;
    let parameters =
        outside_generics(after).find_map(|(_, token)| group(token, Delimiter::Parenthesis))?;
    let body = outside_generics(after)
        .map(|(_, token)| token)
        .find(|token| is(Some(token), ";") || group(token, Delimiter::Brace).is_some());
    // A template may end in `$body`.
    let body = body.or(after.last().filter(|_| is(after.iter().nth_back(1), "$")))?;
    let is_test =
        before.iter().filter_map(|token| group(token, Delimiter::Bracket)).any(|attribute| {
            let is_path = |token: &TokenTree| !matches!(token, TokenTree::Group(_));
            is(attribute.stream().into_iter().take_while(is_path).last().as_ref(), "test")
        });

    let open = parameters.span().byte_range().start;
    let list: Vec<TokenTree> = parameters.stream().into_iter().collect();
    let first = list.split(|token| is(Some(token), ",")).next().unwrap_or_default();
    let has_receiver = first.iter().any(|token| is(Some(token), "self"));
    let first_parameter = match list.get(first.len()) {
        _ if !has_receiver => (open + 1, false),
        Some(comma) => (end(comma), false),
        None => (end(first.last()?), true),
    };
    Some(Function {
        line: keyword.span().start().line,
        bytes: item_start(before, keyword)..end(body),
        owner: owner.clone(),
        in_macro: in_macro.map(str::to_owned),
        is_const: before.iter().any(|token| is(Some(token), "const")),
        is_root: is_test || (name == "main" && *owner == Owner::None),
        has_receiver,
        first_parameter,
        parameter_types: parameter_types(&list),
        output: parameters.span().byte_range().end..start(body),
        signature: open..start(body),
        name,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_functions_in_blocks_macro_calls_and_templates() {
        let source = "
            pub trait Own { fn declared<F: Fn(u8) -> u8>(&self, work: F); }
            impl<T> other::Foreign<T> for fn(T) { fn implemented(&self) { fn nested() {} } }
            cfg_rt! { impl Type { #[inline] pub const fn gated(pointer: fn(u8)) {} } }
            macro_rules! make { (fn $name:ident()) => { #[tokio::test] async fn $name() {} }; }";
        let functions = scan(source).unwrap().functions;
        let found: Vec<_> = functions.iter().map(|it| (&*it.name, it.owner.clone())).collect();
        assert_eq!(
            found,
            [
                ("declared", Owner::Trait("Own".into())),
                ("implemented", Owner::TraitImpl("Foreign".into())),
                ("nested", Owner::None),
                ("gated", Owner::Inherent),
                ("$name", Owner::None),
            ]
        );
        assert!(source[functions[0].first_parameter.0..].starts_with(" work"));
        assert!(source[functions[3].bytes.clone()].starts_with("#[inline] pub"));
        assert!(functions[3].is_const && functions[4].is_root);
    }

    #[test]
    fn a_turbofish_ends_at_its_last_argument() {
        for source in ["parse::<Vec<fn() -> u8>>()", "parse::<Vec<fn() -> u8>,>()"] {
            let (name, last) = scan(source).unwrap().turbofishes[0];
            assert_eq!(&source[name..last], "parse::<Vec<fn() -> u8>");
        }
    }
}
