//! The things that decide which code runs, and under which context.

use std::fmt;

use rustc_hash::FxHashMap;

use super::context::{Scope, Type, Types};
use super::interned::Interned;
use super::pointer::{Base, Object, Pointer};
use super::record::Record;
use super::value::{Atom, Value};
use crate::graph::{FunctionId, Pointee};

/// How often a token may occur inside one of its own kind, as when a loop wraps a future again.
const MOST_REPEATS: u16 = 2;

/// A line of code: a function, and the id of a source location in it.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Site {
    pub function: FunctionId,
    pub location: Option<u32>,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub enum Tag {
    /// A function pointer, or a `dyn` value whose first word is the pointer to its data.
    Code {
        code: Interned<Pointee>,
        maker: Interned<String>,
        origin: Option<Site>,
        /// It stands for all of the libraries' code of this type that leads to nothing.
        is_idle: bool,
    },
    /// A future, stream, job or message of the type `ty`, which changes the context of its contents.
    Wrapper {
        ty: Type,
        policy: Policy,
        made_at: Site,
    },
    Snapshot {
        scope: Interned<Scope>,
        made_at: Site,
    },
    /// A layer that installs values. Its first word is the code that builds them. Once it is
    /// applied, its second is the service beneath it.
    Layer {
        adds: Interned<Types>,
        is_applied: bool,
        made_at: Site,
    },
    /// A service that is called later or elsewhere, through this function.
    Deferred(FunctionId),
    /// A handler, or a middleware with the routes beneath it.
    Route(Route),
}

/// The context that a wrapper's contents run under.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Policy {
    /// That of whoever runs it, with these types added.
    Extends(Interned<Types>),
    /// The same, for an entry's result. It keeps the entry's own values of those types.
    Returned(Interned<Types>),
    Exact(Interned<Scope>),
    /// This one, unless a scope is around it.
    Inherited(Interned<Scope>),
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Route {
    /// Makes the service from the token's words. `None` for an answer that runs no user's code.
    pub maker: Option<FunctionId>,
    /// How many words the token has, after the first, which holds the routes beneath it.
    pub arguments: u32,
    pub class: RouteClass,
    pub is_middleware: bool,
    /// How many words its maker takes the service beneath it in.
    pub inner_words: u8,
    /// Whether its last arguments, the router's state, are still to come.
    pub awaits_state: bool,
    pub added_at: Site,
}

/// Which requests a route gets. That decides which middleware covers it, and what replaces it.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum RouteClass {
    Matched,
    OtherMethods,
    DefaultFallback,
    Fallback,
    NestedFallback,
}

#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Token {
    pub tag: Interned<Tag>,
    /// It points to no variable.
    pub inner: Record,
}

impl Token {
    /// This is the widening of tokens. One that is nested in its own kind too often is replaced by
    /// its contents, so only finitely many can be made.
    pub fn new(tag: Tag, inner: Record) -> Self {
        let tag = Interned::from(tag);
        let mut unnesting = Unnesting { tag, done: FxHashMap::default() };
        Self { tag, inner: unnesting.record(inner, MOST_REPEATS) }
    }

    pub fn code(self) -> Option<Interned<Pointee>> {
        if let Tag::Code { code, .. } = *self.tag { Some(code) } else { None }
    }

    pub fn route(self) -> Option<Route> {
        if let Tag::Route(route) = *self.tag { Some(route) } else { None }
    }

    /// What stays the same while a router gives a route its state and its class.
    pub fn identity(self) -> Interned<Tag> {
        let Some(route) = self.route() else { return self.tag };
        Tag::Route(Route { arguments: 0, class: RouteClass::Matched, awaits_state: false, ..route })
            .into()
    }

    /// The scope that it remembers.
    pub fn scope(self) -> Option<Interned<Scope>> {
        match *self.tag {
            Tag::Snapshot { scope, .. }
            | Tag::Wrapper { policy: Policy::Exact(scope) | Policy::Inherited(scope), .. } => {
                Some(scope)
            }
            _ => None,
        }
    }
}

struct Unnesting {
    tag: Interned<Tag>,
    done: FxHashMap<(Record, u16), Record>,
}

impl Unnesting {
    fn record(&mut self, record: Record, allowed: u16) -> Record {
        if record.measure().depth <= allowed {
            return record;
        }
        if let Some(done) = self.done.get(&(record, allowed)) {
            return *done;
        }
        let done = record.map(|value| value.atoms().map(|atom| self.atom(atom, allowed)).collect());
        self.done.insert((record, allowed), done);
        done
    }

    fn atom(&mut self, atom: Atom, allowed: u16) -> Value {
        match atom {
            Atom::Token(Token { tag, inner }) => {
                match allowed.checked_sub(u16::from(tag == self.tag)) {
                    Some(allowed) => Token { tag, inner: self.record(inner, allowed) }.into(),
                    None => self.record(inner, 0).all().flattened(),
                }
            }
            Atom::Pointer(pointer) => {
                let base = match pointer.base {
                    Base::Frozen(record) => Base::Frozen(self.record(record, allowed)),
                    Base::Shared(object) => Base::Shared(Object {
                        initial: self.record(object.initial, allowed),
                        ..object
                    }),
                    local => local,
                };
                Pointer { base, ..pointer }.into()
            }
            other => other.into(),
        }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.tag {
            Tag::Code { code, .. } => {
                write!(f, "code {:?}", Vec::from_iter(code.methods().last()))?
            }
            Tag::Wrapper { policy, .. } => write!(f, "wrapper {policy:?}")?,
            Tag::Snapshot { scope, .. } => write!(f, "snapshot {:?}", scope.types.possible)?,
            Tag::Layer { adds, .. } => write!(f, "layer {:?}", adds.possible)?,
            Tag::Deferred(function) => write!(f, "deferred {function:?}")?,
            Tag::Route(route) => write!(f, "route {:?} {:?}", route.class, route.maker)?,
        }
        if self.inner.is_empty() { Ok(()) } else { write!(f, " {:?}", self.inner) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_again_and_again_settles_and_keeps_the_core() {
        let core = Token::new(Tag::Deferred(FunctionId(0)), Record::EMPTY);
        let wrap = |inner: Token| {
            Token::new(Tag::Deferred(FunctionId(1)), Record::of_words(&[inner.into()]))
        };
        let deep = (0..10).fold(core, |token, _| wrap(token));
        assert_eq!(wrap(deep), deep);
        let innermost =
            std::iter::successors(Some(deep), |token| token.inner.all().tokens().next());
        assert_eq!(innermost.last(), Some(core));
    }
}
