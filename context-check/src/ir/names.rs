//! Rust paths, as rustc prints them in the comment above each function.

use std::borrow::Cow;

/// rustc leaves the comment out where it would be long, and the symbol then stands for it.
pub fn demangled(name: &str) -> Cow<'_, str> {
    rustc_demangle::try_demangle(name).map_or(name.into(), |name| format!("{name:#}").into())
}

/// A path with no generic arguments: `<Router<S>>::layer::<L>` becomes `<Router>::layer`.
pub fn without_arguments(name: &str) -> String {
    let (mut short, mut depth, mut previous) = (String::new(), 0_usize, ' ');
    for character in name.chars() {
        let opens_arguments = previous.is_alphanumeric() || previous == '_' || previous == ':';
        match character {
            '<' if depth > 0 => depth += 1,
            '<' if opens_arguments => {
                short.truncate(short.trim_end_matches("::").len());
                depth = 1;
            }
            '>' if depth > 0 && previous != '-' => depth -= 1,
            _ if depth > 0 => {}
            _ => short.push(character),
        }
        previous = character;
    }
    short
}

/// The items of a list of types, such as `A<B, C>, (D, E)`.
pub fn split_types(list: &str) -> Vec<&str> {
    let (mut types, mut start, mut depth, mut previous) = (Vec::new(), 0, 0_usize, ' ');
    for (index, character) in list.char_indices() {
        match character {
            '<' | '(' | '[' => depth += 1,
            '>' if previous == '-' => {}
            '>' | ')' | ']' => depth = depth.saturating_sub(1),
            ',' if depth == 0 => {
                types.push(list[start..index].trim());
                start = index + 1;
            }
            _ => {}
        }
        previous = character;
    }
    types.push(list[start..].trim());
    types
}

/// The generic arguments of a free function.
pub fn arguments(name: &str) -> Vec<&str> {
    let list = name.split_once("::<").and_then(|(_, rest)| rest.strip_suffix('>'));
    list.map(split_types).unwrap_or_default()
}

/// The types in a list such as `(A, (B, ()))`.
pub fn list_items(mut list: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let [first, rest] = split_types(list.strip_prefix('(')?.strip_suffix(')')?)[..] else {
            return None;
        };
        list = rest;
        Some(first)
    })
}

/// The first segment of each path in a name.
pub fn crates_in(name: &str) -> impl Iterator<Item = &str> {
    let paths = name.split(|it: char| !it.is_alphanumeric() && it != '_' && it != ':');
    paths.filter_map(|path| Some(path.split_once("::")?.0)).filter(|first| !first.is_empty())
}

/// The function or closure that a closure or async block is written in.
pub fn parent(name: &str) -> Option<&str> {
    // The body of an async closure has one more argument, an integer type for how it is called.
    let name = ["::<i8>", "::<i16>", "::<i32>"]
        .iter()
        .find_map(|kind| name.strip_suffix(kind))
        .unwrap_or(name);
    let (parent, last) = name.rsplit_once("::{")?;
    (last.ends_with('}') && !last.contains(['>', ' '])).then_some(parent)
}

/// Drops the module from each path in `name`, as rustc does where that is clear.
pub fn without_modules(name: &str) -> String {
    let mut short = String::new();
    let mut word_start = 0;
    let mut characters = name.chars().peekable();
    while let Some(character) = characters.next() {
        let is_module =
            short[word_start..].starts_with(|it: char| it.is_lowercase() || "_{".contains(it));
        if character == ':' && is_module && characters.next_if_eq(&':').is_some() {
            short.truncate(word_start);
            continue;
        }
        short.push(character);
        if !character.is_alphanumeric() && !"_{#}".contains(character) {
            word_start = short.len();
        }
    }
    short
}

/// The function that a closure or an async block is written in, at any depth.
pub fn without_closures(name: &str) -> &str {
    // A closure in the type of an impl, as in `<f::{closure#0} as Trait>::g`, is not the function's.
    let method = name.rfind('>').unwrap_or(0);
    name[method..].find("::{").map_or(name, |end| &name[..method + end])
}

/// As a report shows it: `<app::Pg as app::Repo>::find::{closure#0}` becomes `Pg::find`.
pub fn of_function(name: &str) -> String {
    let name = without_modules(without_closures(name));
    let Some((ty, rest)) = name.strip_prefix('<').and_then(|rest| rest.rsplit_once(">::")) else {
        return name;
    };
    // An impl inside a method has that method's path before its own type.
    let ty = ty.rsplit_once(" as ").map_or(ty, |(ty, _)| ty);
    let ty = ty.rsplit_once(">::").map_or(ty, |(_, own)| own);
    format!("{}::{rest}", without_modules(ty.trim_start_matches('<')))
}

/// The crate in which a function is written, from its mangled symbol. Empty for a shim.
///
/// The printed name can't tell: `<Vec<u8> as Read>::read` may be from the crate of either.
pub fn defining_crate(symbol: &str) -> &str {
    fn skip_disambiguator(text: &str) -> &str {
        text.strip_prefix('s').and_then(|rest| rest.split_once('_')).map_or(text, |(_, rest)| rest)
    }

    let mut rest = symbol.strip_prefix("_R").unwrap_or("");
    loop {
        rest = match rest.split_at_checked(1) {
            Some(("N", nested)) => nested.get(1..).unwrap_or(""),
            Some(("I", generic)) => generic,
            Some(("M" | "X", implementation)) => skip_disambiguator(implementation),
            Some(("C", root)) => {
                let root = skip_disambiguator(root);
                let digits = root.bytes().take_while(u8::is_ascii_digit).count();
                let name = root[digits..].strip_prefix('_').unwrap_or(&root[digits..]);
                return root[..digits].parse().ok().and_then(|len| name.get(..len)).unwrap_or("");
            }
            _ => return "",
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_dropped_at_every_depth() {
        let name = "<a::Map<fn(u8) -> b::C<u8>> as c::Service<d::R<u8>>>::call::<u8>::{closure#0}";
        assert_eq!(without_arguments(name), "<a::Map as c::Service>::call::{closure#0}");
        assert_eq!(arguments("m::f::<A<B, fn() -> C>, (D, E)>"), ["A<B, fn() -> C>", "(D, E)"]);
    }

    #[test]
    fn modules_are_dropped_and_types_are_kept() {
        assert_eq!(without_modules("<app::db::Pg as app::Repo>::find"), "<Pg as Repo>::find");
        assert_eq!(without_modules("app::main::{closure#0}::Local"), "Local");
        assert_eq!(without_modules("alloc::sync::Arc<app::Größe>"), "Arc<Größe>");
    }

    #[test]
    fn a_function_is_shown_with_no_brackets() {
        assert_eq!(of_function("<app::Pg as app::Repo>::find::{closure#0}"), "Pg::find");
        assert_eq!(of_function("<app::main::{closure#0}::Pg as app::Repo>::find"), "Pg::find");
        let nested =
            "<<app::Order as de::Deserialize>::deserialize::Visitor as de::Visitor>::visit";
        assert_eq!(of_function(nested), "Visitor::visit");
    }

    #[test]
    fn the_crate_of_an_impl_is_the_one_that_has_it() {
        assert_eq!(defining_crate("_RNvXs0_NtCs1a_4axum7routingNtNtCs2_4core3fmt1X4call"), "axum");
        assert_eq!(defining_crate("_RINvCs9_3app4mainhEB2_"), "app");
        assert_eq!(defining_crate("main"), "");
    }
}
