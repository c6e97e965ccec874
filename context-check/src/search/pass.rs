//! One run through a program, and what it passes on to the next.
//!
//! A value that goes through a channel or a static can't be followed. Where one is used, the search
//! takes every token of that sort that the pass before made. It repeats until those stay the same.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Outcome;
use super::context::{Context, Kind, Type, Types};
use super::interned::Interned;
use super::judge::Judge;
use super::limits::Limits;
use super::trail::{Crate, Cursor, Trail, VisitId};
use super::value::{Token, Value};
use crate::graph::{FunctionId, Graph, Pointee};
use crate::ir::{Body, TypeKey};
use crate::libraries::{Name, standard};

/// An indirect call's type, with its offset in the vtable.
pub type Signature = (TypeKey, Option<u32>);

/// The tokens that may stand in for one whose trail is lost.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Sort {
    Callee(Signature),
    /// Code that no call was found for.
    Stray(Signature),
    Capture(FunctionId),
    Wrapper(Type),
    Snapshot,
}

pub type VisitKey = (FunctionId, Interned<Context>, Vec<Value>, Option<Crate>);

/// An outcome, with the defaults that are set by then.
pub type Ending = (Outcome, Interned<Types>);

#[derive(Debug, Default)]
pub struct Knowledge {
    pub made: FxHashMap<Sort, Value>,
    /// How the visits that called themselves ended.
    pub recursions: FxHashMap<VisitKey, Ending>,
    pub strays: FxHashSet<Interned<Pointee>>,
    pub bodies: FxHashMap<FunctionId, Rc<Body>>,
    /// For a closure, the functions around it that take captures, innermost first.
    pub capturers: FxHashMap<FunctionId, Vec<FunctionId>>,
}

#[derive(Debug)]
pub struct Pass<'a> {
    pub graph: &'a Graph<'a>,
    pub judge: &'a dyn Judge,
    pub known: Knowledge,
    pub trail: Trail,
    /// With no ending while the visit is under way.
    pub visited: FxHashMap<VisitKey, (VisitId, Option<Ending>)>,
    pub limits: Limits,
    pub recursed: FxHashSet<VisitId>,
    /// The code and routes that were run by following them from their makers.
    pub followed: FxHashSet<Interned<Token>>,
    pub called: FxHashSet<Interned<Pointee>>,
    pub is_stale: bool,
    asked: FxHashSet<Sort>,
    /// In order, each with where it was first made.
    pub made: Vec<(Interned<Token>, Cursor)>,
}

impl<'a> Pass<'a> {
    pub fn new(graph: &'a Graph<'a>, judge: &'a dyn Judge, known: Knowledge) -> Self {
        Self {
            graph,
            judge,
            known,
            trail: Trail::default(),
            visited: FxHashMap::default(),
            limits: Limits::new(graph.count_of_those_that_matter()),
            recursed: FxHashSet::default(),
            followed: FxHashSet::default(),
            called: FxHashSet::default(),
            is_stale: false,
            asked: FxHashSet::default(),
            made: Vec::new(),
        }
    }

    pub fn function_at(&self, cursor: &Cursor) -> FunctionId {
        self.trail.visits[cursor.site.visit].function
    }

    pub fn name_at(&self, cursor: &Cursor) -> Name<'a> {
        self.graph.program.name(self.function_at(cursor))
    }

    pub fn make(&mut self, cursor: &Cursor, token: Token) -> Value {
        let token = Interned::from(token);
        let makers = self.trail.makers.entry(token).or_default();
        if makers.is_empty() {
            self.made.push((token, *cursor));
        }
        makers.push(cursor.site);
        token.into()
    }

    pub fn any(&mut self, sort: Sort) -> Value {
        self.asked.insert(sort);
        self.known.made.get(&sort).copied().unwrap_or_default()
    }

    /// Files what this pass made. Returns whether another would see the same.
    pub fn finish(&mut self) -> bool {
        let mut lists: FxHashMap<Sort, Vec<Interned<Token>>> = FxHashMap::default();
        for (token, _) in &self.made {
            self.sorts_of(*token)
                .into_iter()
                .for_each(|sort| lists.entry(sort).or_default().push(*token));
        }
        let made: FxHashMap<Sort, Value> =
            lists.into_iter().map(|(sort, list)| (sort, Value::from_iter(list))).collect();
        let is_settled = {
            let mut parts = |made: &FxHashMap<Sort, Value>, sort| {
                self.limits.parts_of(made.get(sort).copied().unwrap_or_default())
            };
            self.asked.iter().all(|sort| parts(&made, sort) == parts(&self.known.made, sort))
        };
        self.known.made = made;
        is_settled && !self.is_stale
    }

    fn sorts_of(&self, token: Interned<Token>) -> Vec<Sort> {
        let program = self.graph.program;
        match *token {
            // Or one that was made for want of a stand-in would keep itself going.
            _ if token.place().is_some_and(|place| place.kind == Kind::Unknown) => Vec::new(),
            Token::Capture { maker, .. } => vec![Sort::Capture(maker)],
            Token::Wrapped { wrapper, .. } => vec![Sort::Wrapper(wrapper)],
            Token::Snapshot { .. } => vec![Sort::Snapshot],
            Token::Code { code, .. } if self.known.strays.contains(&code) => {
                let methods = code.functions().filter(|(slot, _)| *slot != Some(0));
                methods
                    .map(|(slot, function)| {
                        Sort::Stray((program.function(function).type_key, slot))
                    })
                    .collect()
            }
            Token::Code { code, .. } if !token.is_service() => {
                // All destructors have one type, and so have all futures with one output. A future
                // is polled in one place, so one that was followed there is not meant elsewhere.
                let may_be_meant = |(slot, function): &(Option<u32>, FunctionId)| {
                    *slot != Some(0)
                        && !(self.followed.contains(&token)
                            && standard::is_polled(program.name(*function), code.methods().count()))
                };
                let signature =
                    |(slot, function)| Sort::Callee((program.function(function).type_key, slot));
                code.functions().filter(may_be_meant).map(signature).collect()
            }
            _ => Vec::new(),
        }
    }
}
