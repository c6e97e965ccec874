//! Finds lazy work that is returned from one scope, and then reads under another.
//!
//! A closure or an async block was made under the scopes around the function that it is written in.
//! It has escaped if it runs under a scope that is neither one of those nor inside one. That alone
//! is right for a stored hook, which is meant to see each caller. So it must also have got there as
//! a result: as a `dyn` value that the scope returned, or by direct calls alone, since only a
//! result can take a type that has no name out of a call.

use rustc_hash::{FxHashMap, FxHashSet};

use super::installs::Install;
use super::{Cause, Fault, Searched, Stop};
use crate::domain::{Presence, Token, Type};
use crate::engine::{Action, Step, Switch, VisitId};
use crate::ir::names;

/// How work was called from the scope that runs it.
#[derive(Clone)]
struct Way {
    /// From the read upwards.
    steps: Vec<Step>,
    /// The `dyn` values that it went through.
    boxes: Vec<Token>,
}

impl Searched<'_> {
    pub(super) fn escapes(self) -> Vec<Fault> {
        let mut by_name: FxHashMap<&str, Vec<VisitId>> = FxHashMap::default();
        for visit in self.trace.live.iter().filter(|visit| self.is_users(**visit)) {
            by_name.entry(self.name(*visit).short).or_default().push(*visit);
        }
        let mut faults = Vec::new();
        for (ty, reads) in self.present_reads() {
            for (work, path) in self.readers(&reads, ty) {
                let Some(parents) =
                    names::parent(self.name(work).short).and_then(|it| by_name.get(it))
                else {
                    continue;
                };
                let made_under = self.scopes_around_making(parents, ty);
                if !made_under.is_empty() {
                    faults.extend(self.escape_of(work, path, &made_under, ty));
                }
            }
        }
        faults
    }

    pub(super) fn present_reads(self) -> Vec<(Type, Vec<Step>)> {
        let mut reads: std::collections::BTreeMap<Type, Vec<Step>> =
            std::collections::BTreeMap::new();
        for (step, event) in self.trace.steps() {
            if let Action::Read { ty, presence: Presence::Present | Presence::Sometimes, .. } =
                event.action
            {
                reads.entry(ty).or_default().push(step);
            }
        }
        reads.into_iter().collect()
    }

    /// Whether a step runs under the `ty` that its visit was called with.
    fn sees_callers(self, step: Step, ty: Type) -> bool {
        self.installed_at(step, ty).is_none() && self.trace.event(step).provenance.switch.is_none()
    }

    /// The user's visits that read their caller's `ty`, each with a path up from a read.
    fn readers(self, reads: &[Step], ty: Type) -> Vec<(VisitId, Vec<Step>)> {
        let (mut seen, mut next) = (FxHashSet::default(), 0);
        let mut paths: Vec<Vec<Step>> = reads.iter().map(|read| vec![*read]).collect();
        let mut found = Vec::new();
        while let Some(path) = paths.get_mut(next).map(std::mem::take) {
            next += 1;
            let step = path[path.len() - 1];
            if self.sees_callers(step, ty) && seen.insert(step.visit) {
                paths.extend(
                    self.trace
                        .callers(step.visit)
                        .iter()
                        .map(|caller| [&path[..], &[*caller]].concat()),
                );
                found.extend(self.is_users(step.visit).then_some((step.visit, path)));
            }
        }
        found
    }

    fn scopes_around_making(self, parents: &[VisitId], ty: Type) -> Vec<Install> {
        let each = parents.iter().flat_map(|parent| match self.entry_of(*parent, ty) {
            Some(at) => vec![Install { step: Step { visit: *parent, event: 0 }, at }],
            None => self.installs_around(self.trace.callers(*parent), ty),
        });
        each.collect()
    }

    fn escape_of(
        self,
        work: VisitId,
        path: Vec<Step>,
        made_under: &[Install],
        ty: Type,
    ) -> Option<Fault> {
        let mut pending = vec![(work, Way { steps: path, boxes: Vec::new() })];
        let mut seen = FxHashSet::from_iter([work]);
        while let Some((visit, below)) = pending.pop() {
            for &step in self.trace.callers(visit) {
                let mut way = below.clone();
                way.steps.push(step);
                way.boxes.extend(self.box_called_at(step));
                let switch = self.trace.event(step).provenance.switch;
                match self.installed_at(step, ty) {
                    _ if matches!(switch, Some(Switch::Into(_) | Switch::Route(_))) => {}
                    Some(at) if made_under.iter().all(|made| made.at != at) => {
                        let escaped = made_under.iter().find(|made| {
                            self.was_returned(made, &way) && self.comes_after(step, made, ty)
                        });
                        if let Some(fault) = escaped.and_then(|made| self.escaped(made, &way, ty)) {
                            return Some(fault);
                        }
                    }
                    None if switch.is_none() && seen.insert(step.visit) => {
                        pending.push((step.visit, way))
                    }
                    _ => {}
                }
            }
        }
        None
    }

    /// The `dyn` value or function pointer that a call goes through.
    fn box_called_at(self, call: Step) -> Option<Token> {
        let before = Step { event: call.event.checked_sub(1)?, ..call };
        let Action::Use { token, .. } = self.trace.event(before).action else { return None };
        Some(token)
    }

    fn was_returned(self, scope: &Install, way: &Way) -> bool {
        let is_among = |returned: Token| way.boxes.iter().any(|called| called.tag == returned.tag);
        way.boxes.is_empty()
            || self.trace.steps_of(scope.step.visit).any(|(_, event)| {
                matches!(event.action, Action::Return(result) if result.tokens().any(is_among))
            })
    }

    /// Whether `step` is run by code that has called `scope`, and is not inside it.
    fn comes_after(self, step: Step, scope: &Install, ty: Type) -> bool {
        let callers = self.ancestors(scope.step.visit, |_| true);
        // Bound work, and what a layer polls, is inside the scope that its context comes from.
        let is_outside = |step: Step| {
            self.installed_at(step, ty) != Some(scope.at)
                && self.trace.event(step).provenance.switch.is_none()
        };
        let above = self.ancestors(step.visit, is_outside);
        above.iter().any(|visit| {
            callers.contains(visit) && (*visit != scope.step.visit || !self.is_users(*visit))
        })
    }

    /// The visit and those that lead to it on its own task, through the steps that `passes` allows.
    fn ancestors(self, visit: VisitId, passes: impl Fn(Step) -> bool) -> FxHashSet<VisitId> {
        let (mut found, mut pending) = (FxHashSet::default(), vec![visit]);
        while let Some(visit) = pending.pop() {
            if found.insert(visit) {
                let stays = |step: &&Step| {
                    !matches!(self.trace.event(**step).provenance.switch, Some(Switch::Lost(_)))
                };
                pending.extend(
                    self.trace
                        .callers(visit)
                        .iter()
                        .filter(stays)
                        .filter(|it| passes(**it))
                        .map(|it| it.visit),
                );
            }
        }
        found
    }

    fn escaped(self, scope: &Install, way: &Way, ty: Type) -> Option<Fault> {
        let top = *way.steps.last()?;
        let runner = self.installed_at(top, ty)?;
        let mut sites =
            way.steps.iter().map(|step| self.trace.site(*step)).chain([scope.at, runner]);
        if sites.any(|site| self.is_accepted(site, &ty)) {
            return None;
        }
        let mut path: Vec<Stop> = way.steps.iter().rev().map(|step| self.stop(*step)).collect();
        if path[0].location.is_none() {
            path.insert(0, self.stop_at(runner));
        }
        Some(Fault {
            ty: ty.to_string(),
            cause: Cause::Escaped,
            path,
            related: self.location(scope.at),
        })
    }
}
