//! Tasks and threads that inherit one request's value, and then take work from other requests.

use rustc_hash::FxHashSet;

use super::{Doubt, Leak, Leaks, Suspect, channels_in};
use crate::domain::{Atom, Label, Object, Policy, Tag, Type};
use crate::engine::{Access, Fill, Filling, Loss, Step, Switch};
use crate::models::runtime;

impl Leaks<'_> {
    pub(super) fn in_workers(&self) -> Vec<Suspect> {
        let types = Vec::from_iter(
            self.searched
                .present_reads()
                .into_iter()
                .map(|(ty, _)| ty)
                .filter(|ty| !runtime::is_owned(*ty)),
        );
        let mut suspects = Vec::new();
        for (step, access) in &self.accesses {
            let Access::Receives(queue) = access else { continue };
            let channels = Vec::from_iter(channels_in(*queue));
            suspects
                .extend(types.iter().filter_map(|ty| self.worker(*step, &channels, *ty)).flatten());
        }
        suspects
    }

    fn worker(&self, receive: Step, channels: &[Object], ty: Type) -> Option<Vec<Suspect>> {
        let (loops, spawns) = self.task_around(receive, ty);
        let request = self.request_around(&spawns, ty)?;
        self.request_around(&[receive], ty)?;
        let inherits = |step| self.keeps_inherited(step, ty);
        let work = self.searched.beneath(loops.clone(), inherits);
        let does = |wanted: &dyn Fn(Access) -> bool| {
            work.iter().filter_map(|step| self.access(*step)).any(wanted)
        };
        if !does(&|access| matches!(access, Access::Uses(used) if used.contains(Atom::Derived(ty))))
        {
            return None;
        }
        let path = self.path_to_read(loops, ty, inherits)?;
        let replies = does(&|access| access == Access::Signals { is_reply: true });

        let keeping = self.fillings().filter(|(step, filling)| {
            channels_in(self.stored_by(*step, *filling)).any(|it| channels.contains(&it))
        });
        let mut kept = keeping
            .filter_map(|(step, filling)| {
                let doubt =
                    self.key_doubt(filling, ty)?.or(self.reuse_doubt(step, filling, replies)?);
                let is_same_request = !self.searched.installs_around(&[step], ty).is_empty();
                (is_same_request && self.outlives(step, filling, &request, ty))
                    .then_some((step, doubt))
            })
            .peekable();
        // No request stores the sender. It is still a leak if the queue was made before the
        // requests, since then all of them can send to it.
        let place = self.searched.trace.event(receive).place;
        let is_common = kept.peek().is_none()
            && !channels.is_empty()
            && self.body(self.function(receive.visit)).can_follow(place, place)
            && channels.iter().all(|channel| self.object_outlives(*channel, &request, ty));
        let places = kept.chain(spawns.iter().filter(|_| is_common).map(|spawn| (*spawn, None)));
        let each = places.map(|(shared, doubt)| Suspect {
            leak: Leak::Worker,
            doubt: doubt.or(request.doubt),
            ty,
            installed: request.installed,
            shared,
            path: path.clone(),
        });
        Some(each.collect())
    }

    /// `None` if a request only adds its own sender to the others, as a subscriber does. A worker is
    /// one that later requests use in place of starting their own.
    fn reuse_doubt(&self, step: Step, filling: Filling, replies: bool) -> Option<Option<Doubt>> {
        let is_reused = match filling.how {
            Fill::Once | Fill::Batch => true,
            Fill::Entry => {
                self.outputs_of(step.visit, |_| true).has_label(Label::Found(filling.storage.ty))
            }
            Fill::Insert | Fill::Assign => self.skipping(step, filling).is_some(),
        };
        if is_reused { Some(None) } else { replies.then_some(Some(Doubt::OwnWorker)) }
    }

    /// The steps of a task that run under the same `ty` as `receive`, and the user's steps that spawn it.
    fn task_around(&self, receive: Step, ty: Type) -> (Vec<Step>, Vec<Step>) {
        let trace = self.searched.trace;
        let (mut alike, mut spawns, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut pending = vec![(receive, true)];
        while let Some((step, is_alike)) = pending.pop() {
            let provenance = trace.event(step).provenance;
            if !seen.insert(step) || self.searched.installed_at(step, ty).is_some() {
                continue;
            }
            if is_alike && self.searched.is_users(step.visit) {
                alike.extend(
                    trace
                        .steps_of(step.visit)
                        .filter(|(_, it)| it.provenance == provenance)
                        .map(|(step, _)| step),
                );
            }
            match provenance.switch {
                Some(Switch::Lost(Loss::Spawn(..))) if self.searched.is_users(step.visit) => {
                    spawns.extend(self.steps_with(step).first())
                }
                Some(Switch::Lost(Loss::Spawn(..))) => {
                    spawns.extend(self.users_callers(step.visit))
                }
                Some(Switch::Lost(_) | Switch::Route(_)) => {}
                switch => pending.extend(
                    trace.callers(step.visit).iter().map(|it| (*it, is_alike && switch.is_none())),
                ),
            }
        }
        (alike, spawns)
    }

    /// Whether a step still sees what its task inherited. An `Envelope` or a bound job has its own.
    pub(super) fn keeps_inherited(&self, step: Step, ty: Type) -> bool {
        let is_inherited =
            |tag: &Tag| matches!(tag, Tag::Wrapper { policy: Policy::Inherited(_), .. });
        self.searched.installed_at(step, ty).is_none()
            && match self.searched.trace.event(step).provenance.switch {
                None | Some(Switch::Lost(Loss::Spawn(..))) => true,
                Some(Switch::Into(tokens)) => tokens.tokens().all(|token| is_inherited(&token.tag)),
                Some(Switch::Isolate { kept, .. }) => kept.certain.contains(&ty),
                Some(_) => false,
            }
    }
}
