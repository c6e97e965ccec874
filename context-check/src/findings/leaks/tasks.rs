//! Tasks that use a request's `Owned` value, and that the request does not wait for.

use super::{Leak, Leaks, Suspect};
use crate::domain::{Atom, Label, Type, Value};
use crate::engine::{Access, Action, Loss, Step, Switch};
use crate::findings::installs::Install;
use crate::ir::names;
use crate::models::runtime;

impl Leaks<'_> {
    pub(super) fn in_unawaited_tasks(&self) -> Vec<Suspect> {
        let types = Vec::from_iter(
            self.searched
                .present_reads()
                .into_iter()
                .map(|(ty, _)| ty)
                .filter(|ty| runtime::is_owned(*ty)),
        );
        let mut suspects = Vec::new();
        for (step, access) in &self.accesses {
            let Access::Spawns(captured) = access else { continue };
            suspects.extend(types.iter().filter_map(|ty| self.unawaited(*step, *captured, *ty)));
        }
        suspects
    }

    fn unawaited(&self, spawn: Step, captured: Value, ty: Type) -> Option<Suspect> {
        let searched = self.searched;
        let is_same_owner = |step| searched.installed_at(step, ty).is_none();
        let task = searched.beneath(self.steps_with(spawn), is_same_owner);
        let accesses = || task.iter().filter_map(|step| self.access(*step));
        if !accesses()
            .any(|it| matches!(it, Access::Uses(used) if used.contains(Atom::Derived(ty))))
        {
            return None;
        }
        let path = match self.path_to_read(self.steps_with(spawn), ty, is_same_owner) {
            Some(path) => Some(path)
                .filter(|path| !searched.installs_around(&path[path.len() - 1..], ty).is_empty()),
            None => self.path_near(spawn, ty).filter(|_| captured.contains(Atom::Derived(ty))),
        }?;
        let signals = accesses().any(|it| matches!(it, Access::Signals { .. }));
        let handle = Label::Handle(searched.trace.site(spawn));
        let waits = |step: &Step| match self.access(*step) {
            Some(Access::Uses(used)) => used.has_label(handle),
            Some(Access::Listens | Access::Receives(_) | Access::Signals { is_reply: false }) => {
                signals && !task.contains(step)
            }
            _ => false,
        };
        let owner = searched.installs_around(&[spawn], ty).into_iter().find(|owner| {
            let scope = self.scope_of(*owner, ty);
            !self.lasts_as_long_as_the_program(*owner, &scope) && !scope.iter().any(waits)
        })?;
        Some(Suspect {
            leak: Leak::Unawaited,
            doubt: None,
            ty,
            installed: owner.at,
            shared: spawn,
            path,
        })
    }

    /// All that runs under an owner.
    fn scope_of(&self, owner: Install, ty: Type) -> Vec<Step> {
        let mut steps = self.steps_of(owner.step.visit);
        steps.retain(|step| self.searched.installed_at(*step, ty) == Some(owner.at));
        // A layer installs the value in `call`, and the handler runs when its future is polled. So
        // add the steps that poll that future.
        for step in steps.clone() {
            let Action::Make(token) = self.searched.trace.event(step).action else { continue };
            let resumes = |switch| matches!(switch, Some(Switch::Into(it)) if it.tokens().any(|it| it.tag == token.tag));
            steps.extend(
                self.searched
                    .trace
                    .steps()
                    .filter(|(_, it)| resumes(it.provenance.switch))
                    .map(|(step, _)| step),
            );
        }
        self.searched.beneath(steps, |_| true)
    }

    /// What `main` owns, or the code that runs the server, is there for its background tasks.
    fn lasts_as_long_as_the_program(&self, owner: Install, scope: &[Step]) -> bool {
        let program = self.searched.graph.program;
        let function = names::without_closures(program.name(owner.at.function).short);
        let is_root = self
            .searched
            .trace
            .roots
            .iter()
            .any(|root| self.searched.name(*root).short == function);
        let is_entry = self.function(owner.step.visit) == owner.at.function;
        let serves = |step: &Step| {
            self.searched.trace.event(*step).provenance.switch == Some(Switch::Lost(Loss::Server))
        };
        (is_root && is_entry && !program.is_test()) || scope.iter().any(serves)
    }
}
