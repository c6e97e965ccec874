//! What makes the search end, and end soon, whatever the program.
//!
//! A recursion may wrap its argument again and again, and a server's state machine stores futures
//! that hold the machine. Both give ever new arguments, which are made of the same parts. And each
//! scope that is opened on only some paths doubles the contexts beneath it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::context::{Context, Kind, Place, Types};
use super::interned::Interned;
use super::value::Value;
use crate::graph::FunctionId;

/// How many arrangements of the same tokens, or of the same open scopes, a function is visited with.
const MOST_ARRANGEMENTS: usize = 4;
/// How many sets of types a function is visited with, before what differs counts as unknown.
const MOST_PLACES: usize = 128;

/// How many visits a pass may make, and how many more for each function that matters. Programs
/// take up to ten. After that, each function gets one or two more, with little known.
const VISITS: (usize, usize) = (20_000, 10);

type PlaceAndDefaults = (Interned<Place>, Interned<Types>);

#[derive(Debug)]
struct Contexts {
    /// Those in one list differ in what they cover.
    by_place: FxHashMap<PlaceAndDefaults, Vec<Interned<Context>>>,
    common: Types,
}

#[derive(Debug)]
pub struct Limits {
    visits_left: usize,
    parts: FxHashMap<Value, Value>,
    contexts: FxHashMap<FunctionId, Contexts>,
    arrangements: FxHashMap<(FunctionId, Interned<Context>, Value), Vec<Vec<Value>>>,
}

/// `new`, unless there are too many like it already.
fn admit<T: Clone + PartialEq>(earlier: &mut Vec<T>, new: T) -> T {
    if earlier.contains(&new) {
        return new;
    }
    if earlier.len() == MOST_ARRANGEMENTS {
        return earlier[0].clone();
    }
    earlier.push(new.clone());
    new
}

impl Limits {
    pub fn new(functions: usize) -> Self {
        Self {
            visits_left: VISITS.0 + VISITS.1 * functions,
            parts: FxHashMap::default(),
            contexts: FxHashMap::default(),
            arrangements: FxHashMap::default(),
        }
    }

    pub fn count_visit(&mut self) {
        self.visits_left = self.visits_left.saturating_sub(1);
    }

    pub fn is_spent(&self) -> bool {
        self.visits_left == 0
    }

    /// The context to visit with: this one, or one that claims no more.
    pub fn context(
        &mut self,
        function: FunctionId,
        context: Interned<Context>,
    ) -> Interned<Context> {
        let types = &context.place.types;
        let seen = self
            .contexts
            .entry(function)
            .or_insert_with(|| Contexts { by_place: FxHashMap::default(), common: types.clone() });
        let key = (context.place, context.defaults);
        if self.visits_left > 0
            && (seen.by_place.len() < MOST_PLACES || seen.by_place.contains_key(&key))
        {
            seen.common.certain.retain(|ty| types.certain.contains(ty));
            return admit(seen.by_place.entry(key).or_default(), context);
        }
        let certain = &seen.common.certain & &types.certain;
        seen.common = Types { possible: certain.clone(), certain };
        let place = Place { types: seen.common.clone(), ..Place::empty(Kind::Unknown) };
        Context { place: place.into(), covers: BTreeMap::new(), defaults: context.defaults }.into()
    }

    /// The arguments to visit with: these, or ones much like them that it has been visited with.
    pub fn arguments(
        &mut self,
        function: FunctionId,
        context: Interned<Context>,
        arguments: Vec<Value>,
    ) -> Vec<Value> {
        if self.is_spent() {
            return Vec::new();
        }
        let parts = arguments.iter().fold(Value::NONE, |all, value| all.and(self.parts_of(*value)));
        admit(self.arrangements.entry((function, context, parts)).or_default(), arguments)
    }

    /// The tokens at every depth, each with nothing inside it.
    pub fn parts_of(&mut self, value: Value) -> Value {
        if let Some(parts) = self.parts.get(&value) {
            return *parts;
        }
        let inner: Vec<Value> = value.tokens().map(|token| self.parts_of(token.inner())).collect();
        let outer = value
            .tokens()
            .map(|token| if token.inner().is_empty() { token } else { token.emptied().into() });
        let parts = outer.chain(inner.into_iter().flat_map(Value::tokens)).collect();
        self.parts.insert(value, parts);
        parts
    }
}
