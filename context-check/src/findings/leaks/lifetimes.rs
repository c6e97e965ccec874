//! How often a line runs, and so whether what it makes outlives a request.

use rustc_hash::{FxHashMap, FxHashSet};

use super::requests::Request;
use super::{Leaks, is_mixed, objects_in};
use crate::domain::{Allocation, Atom, Base, Label, Object, Type, Value};
use crate::engine::{Access, Fill, Filling, Loss, Step, Storage, Switch, VisitId};
use crate::ir::{Place, names};

/// Parts of the names of the libraries' functions that call their argument for each item.
const ITERATING: &[&str] = &["core::array::", "core::iter::", "::stream::", "rayon::"];

impl Leaks<'_> {
    /// The steps that lead to `starts`, with those. What fills a static runs once, whoever calls it.
    fn leading_to(&self, starts: &[Step]) -> Vec<Step> {
        let (mut found, mut seen, mut next) = (starts.to_vec(), FxHashSet::default(), 0);
        while let Some(step) = found.get(next) {
            if seen.insert(step.visit) {
                let callers = self.searched.trace.callers(step.visit).iter();
                found.extend(callers.filter(|caller| !self.fills_static(**caller)));
            }
            next += 1;
        }
        found
    }

    fn fills_static(&self, call: Step) -> bool {
        self.searched.is_users(call.visit)
            && self.steps_with(call).into_iter().any(|step| {
                matches!(self.access(step), Some(Access::Fills(it)) if it.how == Fill::Once && !crate::models::is_map(it.storage.ty) && is_static(it.storage))
            })
    }

    pub(super) fn is_served(&self, steps: &[Step]) -> bool {
        self.leading_to(steps).into_iter().any(|step| self.serves(step))
    }

    pub(super) fn serves(&self, step: Step) -> bool {
        matches!(
            self.searched.trace.event(step).provenance.switch,
            Some(Switch::Route(_) | Switch::Lost(Loss::Server))
        )
    }

    /// Whether `steps` can run more than once between them, in one run of `main` or of a test.
    pub(super) fn can_run_again(&self, steps: &[Step]) -> bool {
        // One line may poll many futures, as `join_all` does, so count where those are made too.
        let mut futures = Vec::from_iter(self.leading_to(steps).into_iter().map(|step| step.visit));
        futures.retain(|visit| {
            self.searched.trace.visits[*visit].is_async && self.searched.is_users(*visit)
        });
        let makers: FxHashSet<&str> = futures
            .into_iter()
            .filter_map(|it| names::parent(self.searched.name(it).short))
            .collect();
        let mut calls: FxHashMap<_, Vec<Step>> = FxHashMap::default();
        for visit in self
            .searched
            .trace
            .live
            .iter()
            .filter(|it| makers.contains(self.searched.name(**it).short))
        {
            calls
                .entry(self.function(*visit))
                .or_default()
                .extend(self.searched.trace.callers(*visit));
        }
        self.is_repeated(steps) || calls.values().any(|calls| self.is_repeated(calls))
    }

    fn is_repeated(&self, steps: &[Step]) -> bool {
        let mut places: FxHashMap<VisitId, Vec<Place>> = FxHashMap::default();
        for step in self.leading_to(steps) {
            let is_users = self.searched.is_users(step.visit);
            if self.serves(step)
                || (!is_users
                    && ITERATING.iter().any(|it| self.searched.name(step.visit).short.contains(it)))
            {
                return true;
            }
            // A library's loops and branches are those of an executor, which runs its future once.
            if is_users {
                places.entry(step.visit).or_default().push(self.searched.trace.event(step).place);
            }
        }
        places.into_iter().any(|(visit, mut places)| {
            places.sort();
            places.dedup();
            let body = self.body(self.function(visit));
            let follows = |one: &Place, other: &Place| {
                (one != other || !self.polls_in_turn(visit)) && body.can_follow(*one, *other)
            };
            places.iter().any(|one| places.iter().any(|other| follows(one, other)))
        })
    }

    /// The loop in `join!` or `select!` polls the same futures again.
    fn polls_in_turn(&self, visit: VisitId) -> bool {
        self.searched
            .above(visit)
            .take(1)
            .any(|step| self.searched.name(step.visit).short.contains("::PollFn"))
    }

    /// Whether several requests can get at what `makers` make.
    fn is_made_outside(&self, makers: &[Step], request: &Request, ty: Type) -> bool {
        let is_inside = |step: Step| self.searched.installed_at(step, ty).is_some();
        let before_serving = || {
            self.is_served(&request.starts)
                && !self.is_served(makers)
                && !self.leading_to(makers).into_iter().any(is_inside)
        };
        makers.iter().all(|maker| !self.can_run_again(&[*maker]))
            && !self.leading_to(makers).into_iter().any(is_inside)
            || before_serving()
    }

    /// Whether it points to a field of something that is made once, and not to an item that was looked up.
    pub(super) fn is_fixed(&self, pointer: Value) -> bool {
        let is_once =
            |object| self.makers_of(object).is_none_or(|makers| !self.can_run_again(&makers));
        let is_field = |atom| match atom {
            Atom::Pointer(it) => {
                it.is_exact && matches!(it.base, Base::Shared(object) if is_once(object))
            }
            other => matches!(other, Atom::Label(Label::Related(_))),
        };
        pointer.pointers().next().is_some() && pointer.atoms().all(is_field)
    }

    pub(super) fn object_outlives(&self, object: Object, request: &Request, ty: Type) -> bool {
        self.makers_of(object)
            .is_none_or(|makers| !makers.is_empty() && self.is_made_outside(&makers, request, ty))
    }

    /// `None` for a static.
    fn makers_of(&self, object: Object) -> Option<Vec<Step>> {
        let Allocation::Heap { site, .. } = *object.allocation else { return None };
        let trace = self.searched.trace;
        let visits = trace.live.iter().filter(|visit| self.function(**visit) == site.function);
        Some(
            visits
                .flat_map(|visit| self.steps_of(*visit))
                .filter(|step| trace.site(*step) == site)
                .collect(),
        )
    }

    /// Whether the storage that is used at `step` outlives the requests.
    pub(super) fn outlives(
        &self,
        step: Step,
        filling: Filling,
        request: &Request,
        ty: Type,
    ) -> bool {
        // Once a struct is flattened, a pointer to the storage also seems to point to the things
        // stored in it. Those are made for each request, and must not make the storage seem so.
        let stored = Vec::from_iter(objects_in(self.stored_by(step, filling)));
        let is_stored =
            |object| stored.contains(&object) && !self.object_outlives(object, request, ty);
        let at = filling.storage.at.only(|atom| !objects_in(atom.into()).any(is_stored));
        let storage = Storage { at, ..filling.storage };
        // What a shared map holds is shared too, wherever it was made.
        let is_in_shared_map = || {
            self.accesses.iter().any(|(_, access)| {
                matches!(access, Access::LooksUp { storage: map, .. }
                    if map.ty != storage.ty && storage.at.has_label(Label::Found(map.ty)) && self.itself_outlives(step, *map, request, ty))
            })
        };
        self.itself_outlives(step, storage, request, ty) || is_in_shared_map()
    }

    fn itself_outlives(&self, step: Step, storage: Storage, request: &Request, ty: Type) -> bool {
        let is_guarded = storage.at.labels().any(|label| matches!(label, Label::Guarded(_)));
        let needs_lock =
            ["std::collections", "alloc::", "core::option", "hashbrown", "indexmap", "lru"];
        if !is_guarded && needs_lock.iter().any(|it| storage.ty.starts_with(it)) {
            return false;
        }
        if is_of_thread(storage) {
            return !self.has_own_thread(step);
        }
        let objects = Vec::from_iter(objects_in(storage.at).filter(|_| !is_mixed(storage)));
        if !objects.iter().all(|object| self.object_outlives(*object, request, ty)) {
            return false;
        }
        if !objects.is_empty() && !storage.at.pointers().any(|it| matches!(it.base, Base::Local(_)))
        {
            return true;
        }
        // It is on some caller's stack, or came through a library or a context value. Then it is
        // shared if all storage of its type is.
        let program = self.searched.graph.program;
        let makes_it = |access: &Access| matches!(access, Access::Makes(it) if program.is_generic(*it) && program.full_name(*it).contains(storage.ty.as_str()));
        let mut makers =
            Vec::from_iter(self.accesses.iter().filter(|it| makes_it(&it.1)).map(|it| it.0));
        let own_roots = self.roots_of(&[step]);
        makers.retain(|maker| self.roots_of(&[*maker]).iter().any(|root| own_roots.contains(root)));
        if makers.is_empty() {
            !objects.is_empty()
        } else {
            self.is_made_outside(&makers, request, ty)
        }
    }

    fn roots_of(&self, steps: &[Step]) -> Vec<VisitId> {
        let (mut pending, mut seen) =
            (Vec::from_iter(steps.iter().map(|it| it.visit)), FxHashSet::default());
        while let Some(visit) = pending.pop() {
            if seen.insert(visit) {
                pending
                    .extend(self.searched.trace.callers(visit).iter().map(|caller| caller.visit));
            }
        }
        self.searched.trace.roots.iter().copied().filter(|root| seen.contains(root)).collect()
    }

    /// Whether a thread is started for this one request, so that its thread-locals end with it.
    fn has_own_thread(&self, step: Step) -> bool {
        let starts_thread = |it: &Step| {
            matches!(
                self.searched.trace.event(*it).provenance.switch,
                Some(Switch::Lost(Loss::Spawn("thread", _)))
            )
        };
        let above = Vec::from_iter(self.searched.above(step.visit));
        let Some(start) = above.iter().position(starts_thread) else { return false };
        !above[..start].iter().any(|step| {
            let place = self.searched.trace.event(*step).place;
            self.serves(*step)
                || (self.searched.is_users(step.visit)
                    && self.body(self.function(step.visit)).can_follow(place, place))
        })
    }
}

fn is_of_thread(storage: Storage) -> bool {
    storage.at.has_label(Label::OfThread) || storage.ty.starts_with("std::sys::thread_local")
}

fn is_static(storage: Storage) -> bool {
    is_of_thread(storage)
        || objects_in(storage.at).any(|it| matches!(*it.allocation, Allocation::Static(_)))
}
