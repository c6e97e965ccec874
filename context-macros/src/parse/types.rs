//! Context types and lists of them, as far as their spelling tells.

use proc_macro2::{Span, TokenStream};
use syn::parse::ParseStream;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, LitStr, Result, Token, Type};

use crate::syntax::{compact, generate, mentions, plain_type};

#[derive(Clone)]
pub(crate) struct ContextType {
    pub(crate) ty: Type,
    /// As written, less any module path. Lists are sorted by it, so that their order is free.
    pub(crate) name: String,
    /// As written. `None` for an alias of a type that was written in another module.
    pub(crate) path: Option<String>,
}

/// `Vec::<u8>`, which an `init` may spell, is `Vec<u8>`.
struct RemoveTurbofish;

impl VisitMut for RemoveTurbofish {
    fn visit_angle_bracketed_generic_arguments_mut(
        &mut self,
        arguments: &mut syn::AngleBracketedGenericArguments,
    ) {
        arguments.colon2_token = None;
        visit_mut::visit_angle_bracketed_generic_arguments_mut(self, arguments);
    }
}

impl ContextType {
    pub(crate) fn new(ty: Type) -> Self {
        let mut plain = ty.clone();
        RemoveTurbofish.visit_type_mut(&mut plain);
        let last = match plain_type(&plain) {
            Type::Path(path) if path.qself.is_none() => path.path.segments.last(),
            _ => None,
        };
        let path = compact(&plain);
        Self { ty, name: last.map_or_else(|| path.clone(), compact), path: Some(path) }
    }

    /// A type, or an alias as `as_alias` writes it.
    pub(crate) fn parse(input: ParseStream) -> Result<Self> {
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

pub(crate) fn parse_context_type(input: ParseStream) -> Result<Type> {
    let span = input.span();
    let ty: Type = input
        .parse()
        .map_err(|_| Error::new(span, "expected a context type, such as `Request`"))?;
    check_context_type(&ty)?;
    Ok(ty)
}

pub(crate) fn check_context_type(ty: &Type) -> Result<()> {
    let message = match plain_type(ty) {
        Type::Reference(reference) if reference.lifetime.is_none() => {
            "a context type is owned: write it without the `&`"
        }
        Type::TraitObject(_) | Type::Slice(_) => {
            "a context type has a size: install and read it as `Arc<..>` or `Box<..>`"
        }
        _ if mentions(ty, &["impl", "_"]) => {
            "a context is found by its type: write the type in full"
        }
        _ => return Ok(()),
    };
    Err(Error::new_spanned(ty, message))
}
