//! What a value holds that can decide a read's context. All else about it is ignored.

use super::context::{Context, Place, Type, Types};
use super::interned::Interned;
use crate::graph::{FunctionId, Pointee};
use crate::libraries;

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub enum Token {
    /// A function pointer, or a `dyn` value with what is behind it and the crate that made it.
    Code {
        code: Interned<Pointee>,
        inner: Value,
        maker: Interned<String>,
    },
    /// A closure's capture, with the function that the closure is written in.
    Capture {
        maker: FunctionId,
        place: Interned<Place>,
    },
    /// A future, stream, iterator or message that remembers a context.
    Wrapped {
        wrapper: Type,
        policy: Policy,
        place: Interned<Place>,
        inner: Value,
    },
    /// `made_at` keeps apart snapshots that have the same types, for the report.
    Snapshot {
        place: Interned<Place>,
        made_at: (FunctionId, Option<u32>),
    },
    Handover(Interned<Context>),
    /// A `ContextLayer`. `depth` counts those around it in the same stack.
    Layer {
        adds: Types,
        origin: Interned<Types>,
        builder: Value,
        depth: u32,
    },
    /// A handler, or a layer with the routes beneath it. `boxer` makes a `dyn` service of `inner`.
    Route {
        boxer: FunctionId,
        inner: Value,
        kind: RouteKind,
    },
    /// The result of `try_get`, which is not zero if the type is there, unless it is negated.
    Answer {
        ty: Type,
        is_negated: bool,
    },
}

/// What a scope around a wrapper does to it.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Policy {
    Follows,
    FollowsAndAdds(Type),
    Merges,
    /// Nothing. It wins over what was made in this place.
    Exact(Interned<Place>),
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum RouteKind {
    Handler,
    Fallback,
    Layer,
}

impl Token {
    pub fn inner(&self) -> Value {
        match self {
            Self::Code { inner, .. }
            | Self::Wrapped { inner, .. }
            | Self::Route { inner, .. }
            | Self::Layer { builder: inner, .. } => *inner,
            _ => Value::NONE,
        }
    }

    pub fn emptied(&self) -> Self {
        let mut empty = self.clone();
        if let Self::Code { inner, .. }
        | Self::Wrapped { inner, .. }
        | Self::Route { inner, .. }
        | Self::Layer { builder: inner, .. } = &mut empty
        {
            *inner = Value::NONE;
        }
        empty
    }

    /// The context that it remembers.
    pub fn place(&self) -> Option<Interned<Place>> {
        match self {
            Self::Capture { place, .. }
            | Self::Wrapped { place, .. }
            | Self::Snapshot { place, .. } => Some(*place),
            Self::Handover(context) => Some(context.place),
            _ => None,
        }
    }

    /// Whether it is one of a server's boxed services, futures or bodies.
    pub fn is_service(&self) -> bool {
        matches!(self, Self::Code { maker, .. } if libraries::boxes_services(maker))
    }

    pub fn is_wrapper(&self, ty: Type) -> bool {
        matches!(self, Self::Wrapped { wrapper, .. } if *wrapper == ty)
    }

    pub fn is_answer(&self) -> bool {
        matches!(self, Self::Answer { .. })
    }

    pub fn is_routing(&self) -> bool {
        matches!(self, Self::Route { .. } | Self::Layer { .. })
    }
}

/// A set of tokens. A struct has those of all its fields, and a pointer those that it leads to.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub struct Value(Option<Interned<Vec<Interned<Token>>>>);

impl Value {
    pub const NONE: Self = Self(None);

    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }

    pub fn tokens(self) -> impl Iterator<Item = Interned<Token>> {
        self.0.into_iter().flat_map(|tokens| tokens.get().iter().copied())
    }

    pub fn contains(self, token: Interned<Token>) -> bool {
        self.0.is_some_and(|tokens| tokens.binary_search(&token).is_ok())
    }

    pub fn and(self, other: Self) -> Self {
        match (self.0, other.0) {
            (None, _) => other,
            (Some(_), None) => self,
            _ if self == other => self,
            _ => self.tokens().chain(other.tokens()).collect(),
        }
    }

    pub fn only(self, keeps: impl Fn(&Token) -> bool) -> Self {
        if self.tokens().all(|token| keeps(&token)) {
            return self;
        }
        self.tokens().filter(|token| keeps(token)).collect()
    }

    pub fn without(self, other: Self) -> Self {
        if other.is_empty() {
            return self;
        }
        self.tokens().filter(|token| !other.contains(*token)).collect()
    }

    /// The routes that are beneath its layers.
    pub fn layered_routes(self) -> Self {
        let layers = self
            .tokens()
            .filter(|token| matches!(**token, Token::Route { kind: RouteKind::Layer, .. }));
        let beneath =
            layers.map(|layer| layer.inner().only(|token| matches!(token, Token::Route { .. })));
        beneath.fold(Self::NONE, |all, routes| all.and(routes).and(routes.layered_routes()))
    }

    pub fn without_answers(self) -> Self {
        self.only(|token| !token.is_answer())
    }

    pub fn negated(self) -> Self {
        let each = self.tokens().map(|token| match *token {
            Token::Answer { ty, is_negated } => {
                Token::Answer { ty, is_negated: !is_negated }.into()
            }
            _ => token,
        });
        each.collect()
    }

    pub fn all(values: &[Self]) -> Self {
        values.iter().copied().fold(Self::NONE, Self::and)
    }
}

impl FromIterator<Interned<Token>> for Value {
    fn from_iter<I: IntoIterator<Item = Interned<Token>>>(tokens: I) -> Self {
        let mut sorted = Vec::from_iter(tokens);
        sorted.sort();
        sorted.dedup();
        Self((!sorted.is_empty()).then(|| sorted.into()))
    }
}

impl From<Interned<Token>> for Value {
    fn from(token: Interned<Token>) -> Self {
        Self::from_iter([token])
    }
}
