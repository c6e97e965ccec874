//! Finds where the value that some code sees was installed.

use rustc_hash::FxHashSet;

use super::Searched;
use crate::domain::{Site, Type};
use crate::engine::{Action, Step, Switch, VisitId};

/// A step that runs under a scope, and the user's line that opens that scope.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Install {
    pub step: Step,
    pub at: Site,
}

impl Searched<'_> {
    pub(super) fn installed_at(self, step: Step, ty: Type) -> Option<Site> {
        let installs = self.trace.event(step).provenance.installs();
        installs.iter().rev().find(|(installed, _)| *installed == ty).map(|(_, at)| *at)
    }

    /// The innermost scope of `ty` on each path to `steps`, through bound work too.
    pub(super) fn installs_around(self, steps: &[Step], ty: Type) -> Vec<Install> {
        let (mut found, mut pending, mut seen) = (Vec::new(), steps.to_vec(), FxHashSet::default());
        while let Some(step) = pending.pop() {
            if !seen.insert(step) {
                continue;
            }
            if let Some(at) = self.installed_at(step, ty) {
                found.push(Install { step, at });
                continue;
            }
            match self.trace.event(step).provenance.switch {
                Some(Switch::Lost(_)) => {}
                Some(Switch::Isolate { kept, .. }) if !kept.certain.contains(&ty) => {}
                Some(Switch::Into(tokens)) if tokens.tokens().all(|it| it.scope().is_some()) => {
                    let having = tokens
                        .tokens()
                        .filter(|it| it.scope().is_some_and(|it| it.types.possible.contains(&ty)));
                    pending.extend(having.flat_map(|token| self.trace.makers(token)));
                }
                _ => pending.extend(self.trace.callers(step.visit)),
            }
        }
        found
    }

    /// The line at which the function itself installs `ty`, as an entry does.
    pub(super) fn entry_of(self, visit: VisitId, ty: Type) -> Option<Site> {
        let function = self.trace.visits[visit].function;
        self.trace.steps_of(visit).find_map(|(_, event)| match event.action {
            Action::Install(installed, at) if installed == ty && at.function == function => {
                Some(at)
            }
            _ => None,
        })
    }

    pub(super) fn default_of(self, ty: Type) -> Option<Site> {
        self.trace.steps().find_map(|(_, event)| match event.action {
            Action::SetDefault(set, at) if set == ty => Some(at),
            _ => None,
        })
    }

    /// The steps from `visit` to a root, by the shortest way.
    pub(super) fn above(self, visit: VisitId) -> impl Iterator<Item = Step> {
        let trace = self.trace;
        let caller = move |visit| {
            trace.callers(visit).first().copied().filter(|_| !trace.roots.contains(&visit))
        };
        std::iter::successors(caller(visit), move |step| caller(step.visit))
    }

    /// The steps of the same visit that share the switch of `step`.
    pub(super) fn under_same_switch(self, step: Step) -> Vec<Step> {
        let event = self.trace.event(step);
        let steps = self.trace.steps_of(step.visit);
        let alike = steps.filter(|(_, it)| {
            it.provenance.switch == event.provenance.switch && it.location == event.location
        });
        alike.map(|(step, _)| step).collect()
    }

    /// `starts` and all that they lead to, nearest first, as far as `enters` allows.
    pub(super) fn beneath(
        self,
        starts: Vec<Step>,
        mut enters: impl FnMut(Step) -> bool,
    ) -> Vec<Step> {
        let (mut found, mut seen, mut next) = (starts, FxHashSet::default(), 0);
        while let Some(step) = found.get(next) {
            if let Action::Call(callee) = self.trace.event(*step).action
                && seen.insert(callee)
            {
                found.extend(
                    self.trace.steps_of(callee).map(|(step, _)| step).filter(|step| enters(*step)),
                );
            }
            next += 1;
        }
        found
    }
}
