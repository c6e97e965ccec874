//! What one pass of the search leaves behind, from which a fault is traced back to its cause.

use rustc_hash::FxHashMap;

use super::context::{Context, Place, Presence, Type, Types};
use super::interned::Interned;
use super::value::{Token, Value};
use crate::graph::FunctionId;

/// A crate's name.
pub type Crate = Interned<String>;

/// An index into [`Trail::visits`].
pub type VisitId = usize;

/// A function, as it is called under one context and with one list of arguments.
#[derive(Debug)]
pub struct Visit {
    pub function: FunctionId,
    pub context: Interned<Context>,
    /// The library that chose the types of the code that it calls, unless the user did.
    pub library: Option<Crate>,
    pub arguments: Vec<Value>,
    /// Its result, with what it wrote through its arguments.
    pub handed_back: Value,
    pub is_async: bool,
    /// Empty for `main` and for a test.
    pub callers: Vec<Site>,
}

/// A point in a visit.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub visit: VisitId,
    pub location: Option<u32>,
    /// Counts up through the visit.
    pub order: u32,
    /// Why the context here is not the visit's own with more added.
    pub switch: Option<Switch>,
}

#[derive(Clone, Copy, Debug)]
pub enum Switch {
    /// It is the one that these tokens remember.
    Into(Value),
    Isolate {
        location: Option<u32>,
        kept: Interned<Types>,
    },
    /// A request enters this route. The context stays.
    Route(Interned<Token>),
    Lost(Loss),
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Loss {
    /// With the word for what is spawned, and the place that it is spawned from.
    Spawn(&'static str, Interned<Place>),
    Server,
    /// The server sends a response's body after the handler has returned.
    Body,
    Detached,
    /// A snapshot that started empty.
    Snapshot,
    /// A snapshot that was read from text.
    Decoded,
    /// The search can't tell what the context is.
    Unfollowed,
}

/// A read that may not find its type.
#[derive(Debug)]
pub struct Miss {
    pub site: Site,
    pub ty: Type,
    pub presence: Presence,
}

#[derive(Debug, Default)]
pub struct Trail {
    pub visits: Vec<Visit>,
    pub makers: FxHashMap<Interned<Token>, Vec<Site>>,
    pub misses: Vec<Miss>,
}

/// Where the search stands.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub site: Site,
    pub context: Interned<Context>,
}

impl Cursor {
    /// In a context that adds to this one.
    pub fn under(self, context: Context) -> Self {
        Self { context: context.into(), ..self }
    }

    pub fn switched(self, context: Context, switch: Switch) -> Self {
        Self { context: context.into(), site: Site { switch: Some(switch), ..self.site } }
    }
}
