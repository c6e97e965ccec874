//! Traces each read that misses back to where its type was lost, or never given.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashSet;

use super::context::{Presence, Type};
use super::interned::Interned;
use super::judge::Judge;
use super::provenance;
use super::trail::{Loss, Site, Switch, Trail, VisitId};
use super::value::{RouteKind, Token, Value};
use crate::graph::{FunctionId, Graph};
use crate::ir::{Location, is_in_dependency};

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Cause {
    /// Nothing between `main` or a test and the read installs it.
    NoEntry,
    /// With the word for what is spawned.
    Spawn(&'static str),
    /// The same, where the spawner has no such value either.
    Worker(&'static str),
    MissingLayer,
    LayerOrder,
    StreamedBody,
    Isolate,
    Detached,
    Snapshot,
    Decoded,
    /// A task needs a process-wide default that is set after it is spawned.
    LateDefault,
    /// An optional layer, a conditional default, or only some snapshots have it.
    Sometimes,
    Unfollowed,
    /// A read that can run, and that the search never got to.
    Unreached,
    /// The program has too many contexts and values to search them all.
    GaveUp,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub function: FunctionId,
    pub location: Option<Location>,
    pub is_async: bool,
    /// The function is an entry that installs the type, though not at this point.
    pub installs: bool,
    /// The context is taken here, and the next step runs under it later.
    pub is_capture: bool,
}

#[derive(Debug)]
pub struct Fault {
    pub ty: String,
    pub cause: Cause,
    /// From the cause to the read.
    pub path: Vec<Step>,
}

pub fn faults(graph: &Graph<'_>, trail: &Trail, judge: &dyn Judge) -> Vec<Fault> {
    let mut reads: BTreeMap<(Type, Presence), Vec<Site>> = BTreeMap::new();
    for miss in &trail.misses {
        reads.entry((miss.ty, miss.presence)).or_default().push(miss.site);
    }
    let each = reads.into_iter().flat_map(|((ty, presence), sites)| {
        let mut tracer = Tracer {
            graph,
            trail,
            judge,
            ty,
            presence,
            links: Vec::new(),
            queue: VecDeque::new(),
            faults: Vec::new(),
        };
        sites.into_iter().for_each(|site| tracer.reach(&[site], None, false));
        tracer.run()
    });
    each.collect()
}

/// A site on the way up from a read.
struct Link {
    site: Site,
    /// The next one towards the read.
    below: Option<usize>,
    is_capture: bool,
    /// The callers to go up through, where not all are meant.
    above: Vec<Site>,
}

/// Goes up from all reads of one type at once, so that each cause is met once, by its shortest path.
struct Tracer<'a> {
    graph: &'a Graph<'a>,
    trail: &'a Trail,
    judge: &'a dyn Judge,
    ty: Type,
    presence: Presence,
    links: Vec<Link>,
    queue: VecDeque<usize>,
    faults: Vec<Fault>,
}

impl Tracer<'_> {
    fn run(mut self) -> Vec<Fault> {
        let (mut seen_visits, mut seen_tokens) = (FxHashSet::default(), FxHashSet::default());
        while let Some(link) = self.queue.pop_front() {
            let site = self.links[link].site;
            match site.switch {
                // It is the stream that must be mended, and not the server.
                Some(Switch::Lost(Loss::Body)) => self.add(
                    self.cause_of(Loss::Body),
                    self.path_from(self.links[link].below.or(Some(link))),
                ),
                Some(Switch::Lost(loss)) => self.report(self.cause_of(loss), site, Some(link)),
                Some(Switch::Isolate { location, kept }) if !kept.certain.contains(&self.ty) => {
                    self.report(Cause::Isolate, Site { location, ..site }, Some(link));
                }
                Some(Switch::Route(route)) if !self.is_lost_in_middleware(site.visit) => {
                    self.report_route(route, link)
                }
                Some(Switch::Into(tokens)) if !self.lacking(tokens).is_empty() => {
                    for token in self
                        .lacking(tokens)
                        .tokens()
                        .filter(|token| seen_tokens.insert((*token, site.visit)))
                    {
                        self.reach_makers(token, link);
                    }
                }
                _ if !self.links[link].above.is_empty() => {
                    let above = std::mem::take(&mut self.links[link].above);
                    self.reach(&above, Some(link), false);
                }
                _ if !seen_visits.insert(site.visit) => {}
                _ => {
                    let callers = &self.trail.visits[site.visit].callers;
                    if self.is_root(site.visit) {
                        self.add(Cause::NoEntry, self.path_from(Some(link)));
                    }
                    callers.iter().for_each(|caller| self.reach(&[*caller], Some(link), false));
                }
            }
        }
        self.faults
    }

    fn is_root(&self, visit: VisitId) -> bool {
        self.trail.visits[visit].callers.is_empty()
    }

    fn lacking(&self, tokens: Value) -> Value {
        tokens.only(|token| token.place().is_some_and(|place| !place.surely_has(self.ty)))
    }

    fn reach_makers(&mut self, token: Interned<Token>, link: usize) {
        for chain in provenance::makers(self.trail, token, self.links[link].site) {
            match chain[0].switch {
                // It is `without` that dropped the type, if what it was called on had it.
                Some(Switch::Into(sources))
                    if matches!(*token, Token::Snapshot { .. })
                        && self.lacking(sources).is_empty() =>
                {
                    self.report(Cause::Snapshot, chain[0], Some(link));
                }
                _ => self.reach(&chain, Some(link), true),
            }
        }
    }

    fn reach(&mut self, chain: &[Site], below: Option<usize>, is_capture: bool) {
        if !self.is_accepted(chain[0]) {
            self.queue.push_back(self.links.len());
            self.links.push(Link { site: chain[0], below, is_capture, above: chain[1..].to_vec() });
        }
    }

    fn step(&self, site: Site, is_capture: bool) -> Step {
        let function = self.trail.visits[site.visit].function;
        // Reading a crate's debug information is slow, and only the user's lines are shown.
        let location = site
            .location
            .filter(|_| self.is_users(site.visit))
            .and_then(|id| self.graph.program.module(function).location(id))
            .filter(|it| !is_in_dependency(&it.file));
        Step {
            function,
            location,
            is_async: self.trail.visits[site.visit].is_async,
            installs: self.graph.installs(function, &self.ty),
            is_capture,
        }
    }

    fn is_users(&self, visit: VisitId) -> bool {
        self.judge.is_users(self.graph.program.name(self.trail.visits[visit].function))
    }

    fn is_accepted(&self, site: Site) -> bool {
        self.step(site, false)
            .location
            .is_some_and(|location| self.judge.accepts(&location, &self.ty))
    }

    fn path_from(&self, link: Option<usize>) -> Vec<Step> {
        let links = std::iter::successors(link, |link| self.links[*link].below)
            .map(|link| &self.links[link]);
        links.map(|link| self.step(link.site, link.is_capture)).collect()
    }

    fn cause_of(&self, loss: Loss) -> Cause {
        match loss {
            Loss::Spawn(..) | Loss::Server | Loss::Body if self.graph.sets_default(&self.ty) => {
                Cause::LateDefault
            }
            Loss::Spawn(what, from) if from.types.possible.contains(&self.ty) => Cause::Spawn(what),
            Loss::Spawn(what, _) => Cause::Worker(what),
            Loss::Server => Cause::MissingLayer,
            Loss::Body => Cause::StreamedBody,
            Loss::Detached => Cause::Detached,
            Loss::Snapshot => Cause::Snapshot,
            Loss::Decoded => Cause::Decoded,
            Loss::Unfollowed => Cause::Unfollowed,
        }
    }

    /// Whether a layer above this visit ran its inner service on another task, or hid the context.
    fn is_lost_in_middleware(&self, visit: VisitId) -> bool {
        // A first caller was there before its callee, so this ends.
        let callers = std::iter::successors(self.trail.visits[visit].callers.first(), |site| {
            self.trail.visits[site.visit].callers.first().filter(|caller| caller.visit < site.visit)
        });
        let mut switches = callers.filter_map(|site| site.switch);
        switches.any(|switch| matches!(switch, Switch::Lost(_) | Switch::Isolate { .. }))
            && switches.any(|switch| matches!(switch, Switch::Route(_)))
    }

    fn report_route(&mut self, route: Interned<Token>, link: usize) {
        let Token::Route { inner, kind, .. } = *route else { return };
        let is_beneath =
            kind == RouteKind::Layer && installs(inner, self.ty, &mut FxHashSet::default());
        let cause = if is_beneath { Cause::LayerOrder } else { Cause::MissingLayer };
        for chain in provenance::makers(self.trail, route, self.links[link].site) {
            self.report(cause, chain[0], self.links[link].below);
        }
    }

    /// Reports at each of the user's lines that lead to `site` through libraries alone.
    fn report(&mut self, cause: Cause, site: Site, below: Option<usize>) {
        let (mut pending, mut seen) = (vec![site], FxHashSet::default());
        while let Some(site) = pending.pop() {
            if !self.is_users(site.visit) && !self.is_root(site.visit) {
                pending.extend(
                    self.trail.visits[site.visit]
                        .callers
                        .iter()
                        .filter(|_| !seen.contains(&site.visit)),
                );
                seen.insert(site.visit);
            } else if !self.is_accepted(site) {
                self.add(cause, [vec![self.step(site, false)], self.path_from(below)].concat());
            }
        }
    }

    fn add(&mut self, cause: Cause, path: Vec<Step>) {
        let cause = match self.presence {
            Presence::Sometimes => Cause::Sometimes,
            Presence::Unknown => Cause::Unfollowed,
            _ => cause,
        };
        self.faults.push(Fault { ty: self.ty.to_string(), cause, path });
    }
}

/// Whether a layer in `routes` installs `ty`.
fn installs(routes: Value, ty: Type, seen: &mut FxHashSet<Value>) -> bool {
    seen.insert(routes)
        && routes.tokens().any(|token| match &*token {
            Token::Layer { adds, .. } => adds.certain.contains(&ty),
            other => installs(other.inner(), ty, seen),
        })
}
