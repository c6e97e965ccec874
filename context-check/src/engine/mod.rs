//! Runs a program in the abstract, from `main` or its tests, to a fixed point.
//!
//! A function is visited once for each input, and for each context if it looks at its context.
//! Every branch is taken, except those that `try_get` rules out. A visit is run again when
//! something that it has read has grown: a shared object, or the result of a recursive call.
//!
//! The engine knows no library. It asks [`Models`] about each call, and leaves a [`Trace`] of what
//! happened for the findings to be drawn from.

mod access;
mod calls;
mod dump;
mod facts;
mod flows;
mod frame;
mod indirect;
mod limits;
mod opaque;
mod relaying;
#[cfg(test)]
mod tests;
mod trace;
mod transfer;
mod visibility;
mod walk;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use facts::Facts;
pub use facts::Fallback;
pub use flows::{Access, Fill, Filling, Flows, Storage};
pub use frame::Frame;
use limits::Limits;
pub use opaque::Container;
use relaying::Relaying;
pub use trace::{Action, Event, Loss, Step, Switch, Trace, Visit, VisitId};
use transfer::Input;
use visibility::Visibility;

use crate::domain::{Context, Interned, Record, Token, Value};
use crate::graph::{FunctionId, Graph, Hints};
use crate::ir::Body;

/// A crate's name.
pub type Crate = Interned<String>;

/// What the engine needs to be told about libraries.
pub trait Models: Hints {
    /// The result of a call, if a model stands in for the function.
    fn call(
        &self,
        frame: &mut Frame<'_, '_>,
        function: FunctionId,
        arguments: &[Value],
    ) -> Option<Record>;

    /// The data to follow, in a search for leaks.
    fn flows(&self) -> Option<&Flows> {
        None
    }

    /// How the function holds on to values, if it is a method of a collection or a channel.
    fn container(&self, function: FunctionId) -> Option<Container>;

    fn is_users_crate(&self, name: &str) -> bool;

    /// Whether this crate's `dyn` values are followed only from where they are made, never by type.
    fn is_followed_by_value(&self, maker: &str) -> bool;

    /// Whether this crate's `dyn` values run on behalf of the user's line that they were made for.
    fn remembers_origin(&self, maker: &str) -> bool;

    /// Whether a call in `caller` whose target is not known may mean `callee`, of the code `token`.
    fn may_mean(&self, caller: &Visit, token: Token, callee: FunctionId) -> bool;

    /// Whether it is one of the methods that a `dyn Error` has.
    fn describes_error(&self, function: FunctionId) -> bool;

    /// Whether the function is called only on the way out of its caller, with an error.
    fn returns_error(&self, function: FunctionId) -> bool;

    /// Runs what was made and never seen to be used, other than code.
    fn run_unused(&self, frame: &mut Frame<'_, '_>, token: Token);

    /// Code that runs where the search can't see it, under a context that is not known.
    fn hidden_roots(&self, graph: &Graph<'_>) -> Vec<FunctionId>;
}

pub struct Engine<'a> {
    graph: &'a Graph<'a>,
    models: &'a dyn Models,
    visits: Vec<Visit>,
    /// The visits that differ only in their context or origin.
    by_input: FxHashMap<(FunctionId, Interned<Input>, Option<Crate>), Vec<VisitId>>,
    /// The visits that are under way, outermost first.
    stack: Vec<VisitId>,
    bodies: FxHashMap<FunctionId, Rc<Body>>,
    visibility: Visibility<'a>,
    relaying: Relaying,
    facts: Facts,
    limits: Limits,
}

pub fn search(graph: &Graph<'_>, models: &dyn Models, roots: &[FunctionId]) -> Trace {
    search_within(graph, models, roots, Limits::for_program(graph))
}

fn search_within(
    graph: &Graph<'_>,
    models: &dyn Models,
    roots: &[FunctionId],
    limits: Limits,
) -> Trace {
    let mut engine = Engine {
        graph,
        models,
        visits: Vec::new(),
        by_input: FxHashMap::default(),
        stack: Vec::new(),
        bodies: FxHashMap::default(),
        visibility: Visibility::default(),
        relaying: Relaying::default(),
        facts: Facts::default(),
        limits,
    };
    let mut starts: Vec<(FunctionId, Context)> =
        roots.iter().map(|root| (*root, Context::default())).collect();
    let unknown = Context::default().under(crate::domain::Scope::unknown());
    starts.extend(models.hidden_roots(graph).into_iter().map(|root| (root, unknown)));
    starts.retain(|(root, _)| graph.matters(*root));

    // Guesses come only once following values has settled, or they would fill shared objects with
    // values that never get there.
    let mut entries = engine.settle(&starts);
    while engine.update_fallbacks(&entries) && !engine.limits.is_spent() {
        entries = engine.settle(&starts);
    }
    engine.run_unused(&mut entries);
    let trace = Trace::new(engine.visits, entries, engine.limits.exceeded());
    dump::if_asked(graph.program, &trace);
    trace
}

impl Engine<'_> {
    /// Visits each start until no visit is out of date.
    fn settle(&mut self, starts: &[(FunctionId, Context)]) -> Vec<VisitId> {
        loop {
            let entries: Vec<VisitId> = starts
                .iter()
                .map(|(function, context)| self.visit_root(*function, *context))
                .collect();
            if entries.iter().all(|entry| !self.visits[*entry].is_stale) || self.limits.is_spent() {
                return entries;
            }
        }
    }

    /// Marks these visits, and all that lead to them, to be run again.
    fn invalidate(&mut self, mut pending: Vec<VisitId>) {
        while let Some(id) = pending.pop() {
            let visit = &mut self.visits[id];
            visit.is_stale = true;
            pending.append(&mut visit.dependents);
        }
    }

    fn body_of(&mut self, function: FunctionId) -> Rc<Body> {
        let program = self.graph.program;
        let text = || program.module(function).read(program.function(function).body.clone());
        self.bodies.entry(function).or_insert_with(|| Body::parse(&text()).into()).clone()
    }
}
