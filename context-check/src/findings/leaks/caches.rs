//! Cells and caches: storage that gives later requests what an earlier one computed.
//!
//! A store also has a look-up and an insert. What makes a cache is that a hit takes the place of
//! the work: the insert is skipped, and what was found is used as the new value would have been.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Doubt, Leak, Leaks, Suspect, is_mixed, with_contents};
use crate::domain::{Atom, Label, Type, Value};
use crate::engine::{Access, Action, Fill, Filling, Step, VisitId};
use crate::ir::{Callee, Operation};
use crate::models::{is_map, runtime};

/// How many of the user's functions may lie between a look-up's test and its insert.
const FARTHEST_TEST: usize = 4;

impl Leaks<'_> {
    pub(super) fn fillings(&self) -> impl Iterator<Item = (Step, Filling)> {
        self.accesses.iter().filter_map(|(step, access)| {
            if let Access::Fills(it) = access { Some((*step, *it)) } else { None }
        })
    }

    pub(super) fn in_storage(&self) -> Vec<Suspect> {
        let each = self.fillings().flat_map(|(step, filling)| {
            let stored = self.stored_by(step, filling);
            let types = stored.derived().filter(|ty| !runtime::is_owned(*ty));
            types.filter_map(move |ty| self.suspect(step, filling, stored, ty))
        });
        each.collect()
    }

    fn suspect(&self, step: Step, filling: Filling, stored: Value, ty: Type) -> Option<Suspect> {
        let is_cache = match filling.how {
            Fill::Once | Fill::Batch => true,
            Fill::Entry => {
                self.outputs_of(step.visit, |_| true).has_label(Label::Found(filling.storage.ty))
            }
            Fill::Assign if !filling.storage.ty.starts_with("core::option::Option") => false,
            Fill::Insert | Fill::Assign => {
                // A row that is made from the old one is an update.
                !stored.has_label(Label::Found(filling.storage.ty))
                    && self
                        .skipping(step, filling)
                        .is_some_and(|visit| self.gives_new_value(visit, filling, ty))
            }
        };
        let is_read_as_cache =
            !is_cache && filling.how == Fill::Insert && self.saves_work(filling, ty);
        if !is_cache && !is_read_as_cache
            || (is_map(filling.storage.ty) || filling.how == Fill::Assign)
                && self.is_checked(filling, ty)
        {
            return None;
        }
        let doubt =
            self.key_doubt(filling, ty)?.or(is_read_as_cache.then_some(Doubt::FilledElsewhere));
        let request =
            self.request_around(&[step], ty).filter(|it| self.outlives(step, filling, it, ty))?;
        let leak = match filling.how {
            Fill::Batch => Leak::Batch,
            Fill::Assign => Leak::Once,
            Fill::Once if !is_map(filling.storage.ty) => Leak::Once,
            _ => Leak::Cache,
        };
        let starts =
            self.producers(step, filling).into_iter().flat_map(|visit| self.steps_of(visit));
        let path = self
            .path_to_read(starts.collect(), ty, |_| true)
            .or_else(|| self.path_near(step, ty))?;
        Some(Suspect {
            leak,
            doubt: doubt.or(request.doubt),
            ty,
            installed: request.installed,
            shared: step,
            path,
        })
    }

    /// `None` if the key, or the way to the storage, tells one `ty` from another.
    pub(super) fn key_doubt(&self, filling: Filling, ty: Type) -> Option<Option<Doubt>> {
        let at = filling.storage.at;
        let is_item = at
            .labels()
            .any(|it| matches!(it, Label::Found(map) if map != filling.storage.ty && is_map(map)));
        let way = if is_mixed(filling.storage) && !is_item {
            at.only(|atom| matches!(atom, Atom::Derived(_)))
        } else {
            at
        };
        let key = with_contents(filling.key).join(way);
        let mut types = key.related().filter(|it| !runtime::is_owned(*it)).peekable();
        let doubt = types.peek().map(|_| Doubt::OtherKey);
        types.all(|it| it != ty).then_some(doubt)
    }

    /// Whether some code takes a hit in this storage in place of work that depends on `ty`.
    fn saves_work(&self, filling: Filling, ty: Type) -> bool {
        let found = Label::Found(filling.storage.ty);
        let tests = self
            .accesses
            .iter()
            .filter(|(_, it)| matches!(it, Access::Tests(it) if it.has_label(found)));
        let visits = BTreeSet::from_iter(tests.map(|(step, _)| step.visit));
        visits.into_iter().any(|visit| {
            let result = with_contents(self.searched.trace.result_of(visit));
            let is_saved = |step: Step| {
                self.path_to_read(vec![step], ty, |_| true).is_some()
                    && self.is_skipped(step, found)
            };
            result.has_label(found)
                && result.contains(Atom::Derived(ty))
                && self.steps_of(visit).into_iter().any(is_saved)
        })
    }

    /// Whether the program compares what it finds there with the request's own value.
    fn is_checked(&self, filling: Filling, ty: Type) -> bool {
        let found = Label::Found(filling.storage.ty);
        let checks = |row: Value, own: Value| {
            row.has_label(found) && !own.has_label(found) && own.related().any(|it| it == ty)
        };
        self.accesses.iter().any(|(step, access)| {
            matches!(*access, Access::Compares(one, other) if checks(one, other) || checks(other, one))
                && !self.searched.installs_around(&[*step], ty).is_empty()
        })
    }

    /// What ends up in the storage, with no layout.
    pub(super) fn stored_by(&self, step: Step, filling: Filling) -> Value {
        let producers = self.producers(step, filling);
        let results = producers.iter().map(|visit| self.searched.trace.result_of(*visit));
        let computed = with_contents(results.collect());
        match filling.how {
            Fill::Batch => computed,
            Fill::Once | Fill::Entry if !producers.is_empty() && !is_shared_future(filling) => {
                computed
            }
            _ => computed.join(with_contents(filling.value)),
        }
    }

    /// The user's closures and futures whose results are stored.
    fn producers(&self, step: Step, filling: Filling) -> Vec<VisitId> {
        let (trace, program) = (self.searched.trace, self.searched.graph.program);
        if is_shared_future(filling) {
            let polls: FxHashSet<_> = with_contents(filling.value)
                .tokens()
                .filter_map(|it| it.code())
                .flat_map(|it| it.get().methods())
                .collect();
            let visits =
                trace.live.iter().copied().filter(|visit| polls.contains(&self.function(*visit)));
            return visits.collect();
        }
        let Some(method) =
            filling.by.filter(|_| !matches!(filling.how, Fill::Insert | Fill::Assign))
        else {
            return Vec::new();
        };
        if filling.how == Fill::Batch {
            let loads = |visit: &VisitId| {
                let name = self.searched.name(*visit).short;
                let loader = name
                    .strip_prefix('<')
                    .and_then(|it| it.split_once(" as async_graphql::dataloader::Loader>::load"));
                loader.is_some_and(|(loader, _)| filling.storage.ty.contains(loader))
            };
            return trace.live.iter().copied().filter(loads).collect();
        }
        // An async method such as `get_or_init` runs the user's future only when it is polled, at
        // another step. That future's type is among the method's generic arguments.
        let name = program.full_name(method);
        let is_named = |visit: &VisitId| {
            name.contains(program.full_name(self.function(*visit)).trim_end_matches(|it| it != '}'))
        };
        let is_future =
            |visit: &VisitId| self.searched.name(*visit).short.contains("::{") && is_named(visit);
        let mut later = self.users_beneath(self.steps_of(step.visit));
        later.retain(is_future);
        if later.is_empty() {
            later.extend(
                trace.live.iter().filter(|it| self.searched.is_users(**it) && is_future(it)),
            );
        }
        // With `|| async { .. }`, the stored value is the async block's result and not the
        // closure's.
        let makers = Vec::from_iter(
            later.iter().filter_map(|it| crate::ir::names::parent(self.searched.name(*it).short)),
        );
        later.retain(|visit| !makers.contains(&self.searched.name(*visit).short));
        let mut at_once = self.users_beneath(self.steps_with(step));
        at_once.retain(|visit| !self.searched.name(*visit).short.contains(" as core::"));
        if at_once.is_empty() { later } else { at_once }
    }

    /// The first of the user's visits on each way down from `starts`.
    fn users_beneath(&self, starts: Vec<Step>) -> Vec<VisitId> {
        let steps = self.searched.beneath(starts, |step| !self.searched.is_users(step.visit));
        let callees =
            steps.into_iter().filter_map(|step| match self.searched.trace.event(step).action {
                Action::Call(callee) if self.searched.is_users(callee) => Some(callee),
                _ => None,
            });
        callees.collect()
    }

    /// What a visit returns, and what it hands on in the blocks that `counts`.
    pub(super) fn outputs_of(&self, visit: VisitId, counts: impl Fn(u32) -> bool) -> Value {
        let mut starts = self.steps_of(visit);
        starts.retain(|step| counts(self.searched.trace.event(*step).place.block));
        let steps = self.searched.beneath(starts, |step| self.searched.is_users(step.visit));
        let used = steps.into_iter().filter_map(|step| {
            if let Access::Uses(it) = self.access(step)? { Some(it) } else { None }
        });
        Value::from_iter(used).join(self.searched.trace.result_of(visit))
    }

    /// The visit that skips the insert at `step` on a hit, and goes on with what it has found.
    pub(super) fn skipping(&self, step: Step, filling: Filling) -> Option<VisitId> {
        let mut level = vec![step];
        for _ in 0..FARTHEST_TEST {
            if let Some(step) =
                level.iter().find(|step| self.is_skipped(**step, Label::Found(filling.storage.ty)))
            {
                return Some(step.visit);
            }
            level = level.iter().flat_map(|step| self.users_callers(step.visit)).collect();
        }
        None
    }

    /// The user's nearest steps on each way up from a visit.
    pub(super) fn users_callers(&self, visit: VisitId) -> Vec<Step> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![visit], FxHashSet::default());
        while let Some(visit) = pending.pop() {
            for caller in self.searched.trace.callers(visit).iter().filter(|it| seen.insert(**it)) {
                if self.searched.is_users(caller.visit) {
                    found.push(*caller)
                } else {
                    pending.push(caller.visit)
                }
            }
        }
        found
    }

    fn is_skipped(&self, insert: Step, found: Label) -> bool {
        let (trace, program) = (self.searched.trace, self.searched.graph.program);
        let (body, target) =
            (self.body(self.function(insert.visit)), trace.event(insert).place.block);
        let is_error_exit = |block: u32| {
            body.blocks[block as usize].instructions.iter().any(|it| {
                matches!(it.operation, Operation::Call { callee: Callee::Direct(symbol), .. }
                    if program.find(symbol).is_some_and(|it| program.name(it).last() == "from_residual"))
            })
        };
        let mut tests = trace.steps_of(insert.visit).filter(
            |(_, it)| matches!(it.access(), Some(Access::Tests(it)) if it.has_label(found)),
        );
        tests.any(|(_, test)| {
            let arms = Vec::from_iter(
                body.blocks_after(test.place.block)
                    .map(|arm| (arm, body.blocks_until(arm, test.place.block))),
            );
            let is_hit = |(arm, blocks): &(u32, FxHashSet<u32>)| {
                !blocks.contains(&target)
                    && !is_error_exit(*arm)
                    && body.can_go_on(blocks)
                    && self
                        .outputs_of(insert.visit, |block| blocks.contains(&block))
                        .has_label(found)
            };
            arms.iter().any(|(_, blocks)| blocks.contains(&target)) && arms.iter().any(is_hit)
        })
    }

    /// Whether a miss goes on with the value that it has stored, or looks that up again.
    fn gives_new_value(&self, visit: VisitId, filling: Filling, ty: Type) -> bool {
        let trace = self.searched.trace;
        let is_here = |event: &crate::engine::Event| matches!(event.access(), Some(Access::Fills(it)) if it == filling);
        let mut after = trace.steps_of(visit).skip_while(|(_, event)| !is_here(event));
        let reads_back = after.any(|(_, event)| match event.access() {
            Some(Access::LooksUp { storage, .. }) => storage.ty == filling.storage.ty,
            Some(Access::Uses(used)) => {
                used.contains(Atom::Derived(ty)) && used.has_label(Label::Found(filling.storage.ty))
            }
            _ => false,
        });
        reads_back
            || filling.how == Fill::Assign
            || is_shared_future(filling)
            || with_contents(trace.result_of(visit)).contains(Atom::Derived(ty))
    }
}

fn is_shared_future(filling: Filling) -> bool {
    filling.storage.ty.contains("::future::shared::Shared<")
}
