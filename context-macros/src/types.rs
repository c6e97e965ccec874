//! Context types and lists of them, as far as their spelling tells.

use proc_macro2::{Span, TokenStream};
use syn::parse::ParseStream;
use syn::{LitStr, Token, Type};

use crate::args::parse_context_type;
use crate::syntax::{compact, generate};

#[derive(Clone)]
pub(crate) struct ContextType {
    pub(crate) ty: Type,
    /// As written, less any module path. Lists are sorted by it, so that their order is free.
    pub(crate) name: String,
    /// As written. `None` for an alias of a type that was written in another module.
    pub(crate) path: Option<String>,
}

impl ContextType {
    pub(crate) fn new(ty: Type) -> Self {
        let path = compact(&ty);
        let generics = path.find(['<', '(', '[']).unwrap_or(path.len());
        let start =
            path[..generics].trim_end_matches("::").rfind("::").map_or(0, |index| index + 2);
        Self { ty, name: path[start..].replace("::<", "<"), path: Some(path.replace("::<", "<")) }
    }

    /// A type, or an alias as `as_alias` writes it.
    pub(crate) fn parse(input: ParseStream) -> syn::Result<Self> {
        if !(input.peek(Token![as]) && input.peek2(LitStr)) {
            return parse_context_type(input).map(Self::new);
        }
        input.parse::<Token![as]>()?;
        Ok(Self { name: input.parse::<LitStr>()?.value(), ty: input.parse()?, path: None })
    }

    /// An argument that stands for this type under the path `alias`.
    pub(crate) fn as_alias(&self, alias: &TokenStream) -> TokenStream {
        let name = &self.name;
        generate!(as #name #alias)
    }

    /// Whether the two are spelled the same, and so are one type.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.name == other.name && compact(&self.ty) == compact(&other.ty)
    }

    /// Whether they are probably one type. Code that relies on it has the compiler confirm it.
    pub(crate) fn looks_like(&self, other: &Self) -> bool {
        let ends_with =
            |long: &str, short: &str| format!("::{long}").ends_with(&format!("::{short}"));
        match (&self.path, &other.path) {
            (Some(path), Some(other)) => ends_with(path, other) || ends_with(other, path),
            _ => self.name == other.name,
        }
    }
}

/// A list of context types, which may end in the crate's default set.
#[derive(Clone, Default)]
pub(crate) struct TypeSet {
    pub(crate) types: Vec<ContextType>,
    pub(crate) default_set: Option<Span>,
}

impl TypeSet {
    pub(crate) fn is_empty(&self) -> bool {
        self.types.is_empty() && self.default_set.is_none()
    }

    pub(crate) fn insert(&mut self, new: ContextType) {
        if !self.types.iter().any(|known| known.is(&new)) {
            let index = self.types.partition_point(|known| known.name <= new.name);
            self.types.insert(index, new);
        }
    }
}
