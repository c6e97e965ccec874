//! Traces each read that misses back to where its type was lost, or never given.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashSet;

use super::{Cause, Fault, Searched, Server, Stop};
use crate::domain::{Presence, Route, Site, Tag, Token, Type, Value};
use crate::engine::{Action, Loss, Step, Switch, VisitId};
use crate::models;

impl Searched<'_> {
    pub(super) fn missing(self) -> Vec<Fault> {
        let mut reads: BTreeMap<(Type, Presence), Vec<Step>> = BTreeMap::new();
        for (step, event) in self.trace.steps() {
            if let Action::Read { ty, presence, is_required: true } = event.action
                && presence != Presence::Present
            {
                reads.entry((ty, presence)).or_default().push(step);
            }
        }
        let each = reads.into_iter().flat_map(|((ty, presence), steps)| {
            let mut tracer = Tracer {
                searched: self,
                ty,
                presence,
                has_default: self.default_of(ty).is_some(),
                links: Vec::new(),
                queue: VecDeque::new(),
                faults: Vec::new(),
            };
            steps.into_iter().for_each(|step| tracer.reach(step, None, false));
            tracer.run()
        });
        each.collect()
    }
}

/// A step on the way up from a read.
struct Link {
    step: Step,
    /// The next one towards the read.
    below: Option<usize>,
    is_capture: bool,
}

/// Goes up from all reads of one type at once, so that each cause is met once, by its shortest path.
struct Tracer<'a> {
    searched: Searched<'a>,
    ty: Type,
    presence: Presence,
    has_default: bool,
    links: Vec<Link>,
    queue: VecDeque<usize>,
    faults: Vec<Fault>,
}

impl Tracer<'_> {
    fn run(mut self) -> Vec<Fault> {
        let trace = self.searched.trace;
        let (mut seen_visits, mut seen_tokens) = (FxHashSet::default(), FxHashSet::default());
        while let Some(link) = self.queue.pop_front() {
            let Link { step, below, .. } = self.links[link];
            match trace.event(step).provenance.switch {
                // It is the stream that must be mended, and not the server.
                Some(Switch::Lost(Loss::Body)) => self.add(
                    self.cause_of(Loss::Body, step),
                    self.path_from(below.or(Some(link))),
                    None,
                ),
                Some(Switch::Lost(loss)) if self.is_lost_by(loss) => self.report_loss(loss, link),
                Some(Switch::Isolate { location, kept }) if !kept.certain.contains(&self.ty) => {
                    self.report_at(
                        Cause::Isolate,
                        Site { location, ..trace.site(step) },
                        Some(link),
                        None,
                    );
                }
                Some(Switch::Route(token)) if !self.is_lost_above(step.visit) => {
                    self.report_route(token, link)
                }
                Some(Switch::Into(tokens)) if !self.lacking(tokens).is_empty() => {
                    for token in
                        self.lacking(tokens).tokens().filter(|token| seen_tokens.insert(*token))
                    {
                        self.reach_makers(token, link);
                    }
                }
                _ if !seen_visits.insert(step.visit) => {}
                _ => {
                    if trace.roots.contains(&step.visit) {
                        self.add(Cause::NoEntry, self.path_from(Some(link)), None);
                    }
                    trace
                        .callers(step.visit)
                        .iter()
                        .for_each(|caller| self.reach(*caller, Some(link), false));
                }
            }
        }
        self.faults
    }

    fn reach(&mut self, step: Step, below: Option<usize>, is_capture: bool) {
        if !self.searched.is_accepted(self.searched.trace.site(step), &self.ty) {
            self.queue.push_back(self.links.len());
            self.links.push(Link { step, below, is_capture });
        }
    }

    fn lacking(&self, tokens: Value) -> Value {
        tokens.only_tokens(|token| token.scope().is_some_and(|scope| !scope.surely_has(self.ty)))
    }

    fn reach_makers(&mut self, token: Token, link: usize) {
        let trace = self.searched.trace;
        for maker in trace.makers(token) {
            match trace.event(maker).provenance.switch {
                // The snapshot or envelope that this one was made from had the type, so this step
                // is the one that dropped it.
                Some(Switch::Into(sources))
                    if self.lacking(sources).is_empty()
                        && sources.tokens().all(|it| it.scope().is_some()) =>
                {
                    let is_snapshot =
                        sources.tokens().any(|it| matches!(*it.tag, Tag::Snapshot { .. }));
                    self.report(
                        if is_snapshot { Cause::Snapshot } else { Cause::Envelope },
                        maker,
                        Some(link),
                    );
                }
                _ => self.reach(maker, Some(link), true),
            }
        }
    }

    fn path_from(&self, link: Option<usize>) -> Vec<Stop> {
        let links = std::iter::successors(link, |link| self.links[*link].below);
        let each = links.map(|link| {
            let Link { step, is_capture, .. } = self.links[link];
            let installs = self.searched.entry_of(step.visit, self.ty).is_some();
            Stop { installs, is_capture, ..self.searched.stop(step) }
        });
        each.collect()
    }

    /// A first layer starts afresh, but is not to blame for what was never there.
    fn is_lost_by(&self, loss: Loss) -> bool {
        !matches!(loss, Loss::FirstLayer(outside) if !outside.types.possible.contains(&self.ty))
    }

    fn cause_of(&self, loss: Loss, step: Step) -> Cause {
        match loss {
            Loss::Spawn(..) | Loss::Server | Loss::Body if self.has_default => Cause::LateDefault,
            Loss::Spawn(what, from) if from.types.possible.contains(&self.ty) => Cause::Spawn(what),
            Loss::Spawn(what, _) => Cause::Worker(what),
            Loss::Server => Cause::MissingLayer(self.server_at(step)),
            Loss::FirstLayer(_) => Cause::BeforeFirstLayer,
            Loss::Body => Cause::StreamedBody,
            Loss::Detached => Cause::Detached,
            Loss::Snapshot => Cause::Snapshot,
            Loss::Decoded => Cause::Decoded,
            Loss::Unfollowed => Cause::Unfollowed,
        }
    }

    /// The framework that takes a request on from `step`.
    fn server_at(&self, step: Step) -> Server {
        let trace = self.searched.trace;
        let mut visits = std::iter::once(step.visit).chain(trace.visits[step.visit].callees());
        let is_actix = visits.any(|it| self.searched.name(it).defining_crate == "actix_web");
        if is_actix { Server::Actix } else { Server::Tower }
    }

    /// Whether the request had the type, until a middleware above this route lost it.
    fn is_lost_above(&self, visit: VisitId) -> bool {
        let switches = self
            .searched
            .above(visit)
            .filter_map(|step| self.searched.trace.event(step).provenance.switch);
        let mut switches = switches.take_while(|switch| *switch != Switch::Lost(Loss::Server));
        let had_it = |switch| match switch {
            Switch::Lost(Loss::Spawn(_, before)) => before.types.possible.contains(&self.ty),
            Switch::Lost(Loss::Detached) => true,
            Switch::Isolate { kept, .. } => !kept.certain.contains(&self.ty),
            _ => false,
        };
        switches.any(had_it) && switches.any(|switch| matches!(switch, Switch::Route(_)))
    }

    fn report_loss(&mut self, loss: Loss, link: usize) {
        let step = self.links[link].step;
        let cause = self.cause_of(loss, step);
        let in_library =
            self.searched.above(step.visit).take_while(|step| !self.searched.is_users(step.visit));
        let mut crates = in_library.map(|step| self.searched.name(step.visit).defining_crate);
        let is_server = matches!(cause, Cause::Spawn(_) | Cause::Worker(_))
            && crates.any(models::is_unknown_server);
        // Each handler is a finding of its own, so that a comment at the server can't hide the next.
        if (is_server || matches!(cause, Cause::MissingLayer(_)))
            && self.path_from(Some(link)).iter().any(|it| it.location.is_some())
        {
            let mut path = self.path_from(Some(link));
            // The first of the user's lines is the one that starts the server.
            path.drain(
                ..path
                    .iter()
                    .skip(1)
                    .position(|stop| stop.location.is_some())
                    .map_or(0, |it| it + 1),
            );
            return self.add(if is_server { Cause::UnknownServer } else { cause }, path, None);
        }
        self.report(cause, step, Some(link));
    }

    fn report_route(&mut self, token: Token, link: usize) {
        let (Some(Route { is_middleware, added_at, .. }), Link { step, below, .. }) =
            (token.route(), &self.links[link])
        else {
            return;
        };
        let (searched, below) = (self.searched, *below);
        let is_other_handler = |step: Step| matches!(searched.trace.event(step).provenance.switch, Some(Switch::Route(it)) if it.route().is_some_and(|it| !it.is_middleware));
        let install = searched
            .beneath(searched.under_same_switch(*step), |step| !is_other_handler(step))
            .into_iter()
            .find_map(|step| {
                let Action::Install(ty, at) = searched.trace.event(step).action else {
                    return None;
                };
                (ty == self.ty).then_some((step.visit, at))
            });
        let path = self.path_from(below);
        let is_on_path = |function| path.iter().any(|stop| stop.function == function);
        let started_afresh = self.searched.above(step.visit).any(|step| {
            matches!(searched.trace.event(step).provenance.switch, Some(Switch::Lost(loss @ Loss::FirstLayer(_))) if self.is_lost_by(loss))
        });
        let (cause, related) = match install {
            Some((_, at)) if is_middleware && !is_on_path(at.function) => {
                (Cause::LayerOrder, Some(at))
            }
            Some((visit, at))
                if searched.entry_of(visit, self.ty).is_some() && !is_on_path(at.function) =>
            {
                (Cause::OutsideEntry(self.server_at(*step)), Some(at))
            }
            _ if started_afresh => (Cause::BeforeFirstLayer, None),
            _ if self.has_default => (Cause::LateDefault, None),
            _ => (Cause::MissingLayer(self.server_at(*step)), None),
        };
        self.report_at(cause, added_at, below, related);
    }

    /// Reports at each of the user's lines that lead to `step` through libraries alone.
    fn report(&mut self, cause: Cause, step: Step, below: Option<usize>) {
        let trace = self.searched.trace;
        let (mut pending, mut seen) = (vec![step], FxHashSet::default());
        while let Some(step) = pending.pop() {
            if self.searched.is_users(step.visit) {
                self.report_at(cause, trace.site(step), below, None);
            } else if trace.callers(step.visit).is_empty() {
                self.report_at(cause, trace.visits[step.visit].origin, below, None);
            } else if seen.insert(step.visit) {
                pending.extend(trace.callers(step.visit));
            }
        }
    }

    fn report_at(&mut self, cause: Cause, site: Site, below: Option<usize>, related: Option<Site>) {
        if !self.searched.is_accepted(site, &self.ty) {
            self.add(
                cause,
                [vec![self.searched.stop_at(site)], self.path_from(below)].concat(),
                related,
            );
        }
    }

    fn add(&mut self, cause: Cause, path: Vec<Stop>, related: Option<Site>) {
        let is_loader = |stop: &Stop| {
            self.searched
                .graph
                .program
                .name(stop.function)
                .short
                .contains("::dataloader::Loader>::load")
        };
        let cause = match self.presence {
            Presence::Sometimes => Cause::Sometimes,
            Presence::Unknown => Cause::Unfollowed,
            _ if matches!(cause, Cause::Spawn(_) | Cause::Worker(_))
                && path.iter().any(is_loader) =>
            {
                Cause::Loader
            }
            _ => cause,
        };
        let related = related.and_then(|site| self.searched.location(site));
        self.faults.push(Fault { ty: self.ty.to_string(), cause, path, related });
    }
}
