//! What each route, task and test has, and what it reads.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Searched;
use crate::domain::{Presence, Site, Type};
use crate::engine::{Action, Loss, Step, Switch, VisitId};
use crate::ir::{Location, names};
use crate::models::runtime;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum EntryKind {
    Main,
    Route,
    Task,
    Test,
}

/// A place where work starts.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Entry {
    pub kind: EntryKind,
    /// That of the first of the user's functions that it runs.
    pub name: String,
    pub at: Option<Location>,
    /// The types that are there or are installed on the way, each with the line that installs it.
    pub has: Vec<(String, Option<Location>)>,
    /// For a route, those of its middleware too.
    pub reads: Vec<Read>,
}

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Read {
    pub ty: String,
    pub at: Option<Location>,
    pub is_required: bool,
    /// Whether some path has it.
    pub is_present: bool,
}

/// What one entry's code does, with that of the middleware around it.
#[derive(Clone, Default)]
struct Doings {
    has: BTreeSet<(Type, Site)>,
    /// Whether each read is present, by its type, its line, and whether it is required.
    reads: BTreeMap<(Type, Site, bool), bool>,
}

struct Start {
    /// `None` for a middleware.
    kind: Option<EntryKind>,
    at: Site,
    steps: Vec<Step>,
    outside: Doings,
}

impl Searched<'_> {
    pub fn entries(self) -> Vec<Entry> {
        let kind = if self.graph.program.is_test() { EntryKind::Test } else { EntryKind::Main };
        let roots = self.graph.program.roots().unwrap_or_default();
        let roots = self.trace.roots.iter().filter(|root| {
            let visit = &self.trace.visits[**root];
            roots.contains(&visit.function)
                && !visit
                    .events
                    .iter()
                    .any(|it| it.provenance.switch == Some(Switch::Lost(Loss::Unfollowed)))
        });
        let mut pending = Vec::from_iter(roots.map(|root| Start {
            kind: Some(kind),
            at: Site { function: self.trace.visits[*root].function, location: None },
            steps: self.trace.steps_of(*root).map(|(step, _)| step).collect(),
            outside: Doings::default(),
        }));
        let (mut entries, mut seen) = (BTreeSet::new(), FxHashSet::default());
        while let Some(start) = pending.pop() {
            let mut inner = Vec::new();
            let mut stays = |step: Step| {
                let is_start = self.starts_work(step);
                inner.extend(is_start.then_some(step));
                !is_start
            };
            let is_root = start.at.location.is_none();
            let own = start.steps.iter().copied().filter(|step| !is_root || stays(*step)).collect();
            let steps = self.beneath(own, stays);
            let doings = self.doings(&steps, start.outside.clone());
            for step in inner {
                let steps = self.under_same_switch(step);
                if seen.insert(steps[0]) {
                    pending.push(self.start_at(steps, &doings));
                }
            }
            entries.extend(self.entry(&start, &steps, &doings));
        }
        entries.into_iter().collect()
    }

    fn starts_work(self, step: Step) -> bool {
        matches!(
            self.trace.event(step).provenance.switch,
            Some(Switch::Route(_) | Switch::Lost(Loss::Spawn(..) | Loss::Server))
        )
    }

    fn start_at(self, steps: Vec<Step>, around: &Doings) -> Start {
        let first = steps[0];
        match self.trace.event(first).provenance.switch {
            Some(Switch::Route(token)) if token.route().is_some() => {
                let route = token.route().expect("it was just checked");
                // `main` or a test may call a router, but its reads are not the route's.
                let is_in_middleware = self.is_beneath_route(first);
                let outside = if is_in_middleware { around.clone() } else { Doings::default() };
                Start {
                    kind: (!route.is_middleware).then_some(EntryKind::Route),
                    at: route.added_at,
                    steps,
                    outside,
                }
            }
            switch => {
                let kind = if switch == Some(Switch::Lost(Loss::Server)) {
                    EntryKind::Route
                } else {
                    EntryKind::Task
                };
                Start {
                    kind: Some(kind),
                    at: self.users_line(first),
                    steps,
                    outside: Doings::default(),
                }
            }
        }
    }

    fn is_beneath_route(self, step: Step) -> bool {
        self.above(step.visit).any(|step| {
            matches!(
                self.trace.event(step).provenance.switch,
                Some(Switch::Route(_) | Switch::Lost(Loss::Server))
            )
        })
    }

    /// The nearest line of the user's that leads to `step`.
    fn users_line(self, step: Step) -> Site {
        let mut upwards = std::iter::once(step).chain(self.above(step.visit));
        self.trace.site(upwards.find(|step| self.is_users(step.visit)).unwrap_or(step))
    }

    fn doings(self, steps: &[Step], mut doings: Doings) -> Doings {
        for &step in steps {
            match self.trace.event(step).action {
                Action::Install(ty, at) | Action::SetDefault(ty, at) => {
                    _ = doings.has.insert((ty, at))
                }
                // Our layers look for their own types, such as a deadline, whether or not there are any.
                Action::Read { ty, is_required: false, .. }
                    if !self.is_users(step.visit)
                        && ty.split("::").next().is_some_and(runtime::is_ours) => {}
                Action::Read { ty, presence, is_required } => {
                    let is_present = presence != Presence::Absent;
                    *doings.reads.entry((ty, self.users_line(step), is_required)).or_default() |=
                        is_present;
                    // The type is not installed within this route or task, so look in the code that
                    // started it.
                    if is_present && !doings.has.iter().any(|(had, _)| *had == ty) {
                        let sites = self.installs_around(&[step], ty).into_iter().map(|it| it.at);
                        doings.has.extend(sites.map(|at| (ty, at)));
                    }
                    if is_present && !doings.has.iter().any(|(had, _)| *had == ty) {
                        doings.has.extend(self.default_of(ty).map(|at| (ty, at)));
                    }
                }
                _ => {}
            }
        }
        doings
    }

    fn entry(self, start: &Start, steps: &[Step], doings: &Doings) -> Option<Entry> {
        let kind = start.kind.filter(|_| !doings.has.is_empty() || !doings.reads.is_empty())?;
        let visits = steps.iter().flat_map(|step| match self.trace.event(*step).action {
            Action::Call(callee) if start.at.location.is_some() => Some(callee),
            _ => start.at.location.is_none().then_some(step.visit),
        });
        let mut users = visits.filter(|visit| self.is_users(*visit));
        // A route's extractors and its response are methods of traits, and its handler is not.
        // A task is named for the function that its closure or async block calls.
        let is_telling = |visit: &VisitId| {
            let name = self.name(*visit).short;
            !name.contains(" as ") && (kind != EntryKind::Task || names::parent(name).is_none())
        };
        let first = users.clone().find(is_telling).or_else(|| users.next());
        let is_server = start.steps.first().is_some_and(|it| {
            self.trace.event(*it).provenance.switch == Some(Switch::Lost(Loss::Server))
        });
        let name = match first {
            Some(visit) if !is_server || !doings.reads.is_empty() => {
                names::of_function(self.name(visit).short)
            }
            None if kind == EntryKind::Route && !is_server => "handler".to_owned(),
            _ => return None,
        };
        let reads = doings.reads.iter().map(|((ty, at, is_required), is_present)| Read {
            ty: ty.to_string(),
            at: self.location(*at),
            is_required: *is_required,
            is_present: *is_present,
        });
        Some(Entry {
            kind,
            name,
            at: self
                .location(start.at)
                .or_else(|| self.graph.program.location(self.trace.visits[first?].function)),
            has: doings.has.iter().map(|(ty, at)| (ty.to_string(), self.location(*at))).collect(),
            reads: reads.collect(),
        })
    }
}
