//! What happened in each visit.

use rustc_hash::FxHashMap;

use super::Crate;
use super::flows::Access;
use super::transfer::{Input, Output};
use crate::domain::{Context, Interned, Presence, Scope, Site, Token, Type, Types, Value};
use crate::graph::FunctionId;
use crate::ir::Place;

pub type VisitId = usize;

/// One function with one input.
#[derive(Debug)]
pub struct Visit {
    pub function: FunctionId,
    pub context: Context,
    /// The last line of the user's that was passed on the way here.
    pub origin: Site,
    /// The crate on whose behalf it runs, or `None` in the user's code.
    pub library: Option<Crate>,
    pub is_async: bool,
    pub events: Vec<Event>,
    pub(super) input: Interned<Input>,
    pub(super) output: Output,
    /// A visit that has not looked at one of these serves for callers that differ in it.
    pub(super) uses_context: bool,
    pub(super) uses_origin: bool,
    pub(super) is_running: bool,
    pub(super) is_stale: bool,
    /// The visits that have used its output.
    pub(super) dependents: Vec<VisitId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// The id of its source location.
    pub location: Option<u32>,
    pub place: Place,
    pub provenance: Provenance,
    pub action: Action,
}

impl Event {
    pub fn access(&self) -> Option<Access> {
        if let Action::Access(access) = self.action { Some(*access) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Call(VisitId),
    Read {
        ty: Type,
        presence: Presence,
        is_required: bool,
    },
    /// A scope or a layer at this line of the user's adds a type.
    Install(Type, Site),
    SetDefault(Type, Site),
    Make(Token),
    /// A token's code or route was run. `is_followed` if the token itself got here.
    Use {
        token: Token,
        is_followed: bool,
    },
    /// A scope ended, and gave this to the code outside it.
    Return(Value),
    Access(Interned<Access>),
}

/// How the context at an event differs from the one that its visit began with.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Provenance {
    pub switch: Option<Switch>,
    /// The types that were installed since, each with the user's line that did it.
    pub installs: Option<Interned<Vec<(Type, Site)>>>,
}

impl Provenance {
    pub fn installs(self) -> &'static [(Type, Site)] {
        self.installs.map_or(&[], |list| list.get())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Switch {
    Lost(Loss),
    /// To the context that one of these tokens remembers.
    Into(Value),
    Isolate {
        location: Option<u32>,
        kept: Interned<Types>,
    },
    /// A request enters this route. The context stays.
    Route(Token),
}

/// Why a context is empty or unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// With the word for what is spawned, and what the spawner had.
    Spawn(&'static str, Interned<Scope>),
    Server,
    /// A request's first layer starts afresh, with what the code around it had.
    FirstLayer(Interned<Scope>),
    /// A server sends a response's body.
    Body,
    Detached,
    Snapshot,
    Decoded,
    Unfollowed,
}

/// An event, by its visit and its index there.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Step {
    pub visit: VisitId,
    pub event: usize,
}

#[derive(Debug)]
pub struct Trace {
    pub visits: Vec<Visit>,
    pub roots: Vec<VisitId>,
    /// The visits that the roots lead to, nearest first. The others had inputs that grew later.
    pub live: Vec<VisitId>,
    /// The function at which a limit was reached that no widening makes up for.
    pub gave_up: Option<FunctionId>,
    callers: Vec<Vec<Step>>,
    makers: FxHashMap<Token, Vec<Step>>,
}

/// The visits that `roots` lead to, breadth first.
pub(super) fn reachable(visits: &[Visit], roots: &[VisitId]) -> Vec<VisitId> {
    let mut is_seen = vec![false; visits.len()];
    let mut is_new = |visit: &VisitId| !std::mem::replace(&mut is_seen[*visit], true);
    let mut found: Vec<VisitId> = roots.iter().copied().filter(&mut is_new).collect();
    let mut next = 0;
    while let Some(visit) = found.get(next) {
        found.extend(visits[*visit].callees().filter(&mut is_new));
        next += 1;
    }
    found
}

impl Visit {
    pub fn callees(&self) -> impl Iterator<Item = VisitId> {
        self.events.iter().filter_map(|event| match event.action {
            Action::Call(callee) => Some(callee),
            _ => None,
        })
    }
}

impl Trace {
    pub(super) fn new(
        visits: Vec<Visit>,
        roots: Vec<VisitId>,
        gave_up: Option<FunctionId>,
    ) -> Self {
        let live = reachable(&visits, &roots);
        let (mut callers, mut makers) = (vec![Vec::new(); visits.len()], FxHashMap::default());
        for &visit in &live {
            for (event, Event { action, .. }) in visits[visit].events.iter().enumerate() {
                let steps: &mut Vec<Step> = match *action {
                    Action::Call(callee) => &mut callers[callee],
                    Action::Make(token) => makers.entry(token).or_default(),
                    _ => continue,
                };
                steps.push(Step { visit, event });
            }
        }
        Self { visits, roots, live, gave_up, callers, makers }
    }

    pub fn steps_of(&self, visit: VisitId) -> impl Iterator<Item = (Step, &Event)> {
        let events = self.visits[visit].events.iter().enumerate();
        events.map(move |(index, event)| (Step { visit, event: index }, event))
    }

    pub fn steps(&self) -> impl Iterator<Item = (Step, &Event)> {
        self.live.iter().flat_map(|visit| self.steps_of(*visit))
    }

    pub fn event(&self, step: Step) -> &Event {
        &self.visits[step.visit].events[step.event]
    }

    /// All that a visit returns, with no layout.
    pub fn result_of(&self, visit: VisitId) -> Value {
        let Output { result, pieces, .. } = &self.visits[visit].output;
        let mut memory = crate::domain::Memory::default();
        (0..).zip(pieces).for_each(|(variable, piece)| memory.set(variable, *piece));
        memory.flattened(result.all())
    }

    pub fn site(&self, step: Step) -> Site {
        Site { function: self.visits[step.visit].function, location: self.event(step).location }
    }

    /// The nearest to a root comes first.
    pub fn callers(&self, visit: VisitId) -> &[Step] {
        &self.callers[visit]
    }

    /// Where the token was made. One that a shared object has kept from before its contents grew
    /// is made nowhere any longer, so those with its tag stand in.
    pub fn makers(&self, token: Token) -> Vec<Step> {
        self.makers.get(&token).cloned().unwrap_or_else(|| {
            let alike = self.makers.iter().filter(|(other, _)| other.tag == token.tag);
            alike.flat_map(|(_, steps)| steps.iter().copied()).collect()
        })
    }
}
