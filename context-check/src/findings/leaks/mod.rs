//! Finds where one request's value reaches another.
//!
//! The search for missing context says which types are read in requests that touch storage. If
//! there are any, the program is searched again, with the data from those reads followed. A leak
//! then needs three things: the value differs from request to request ([`requests`]), the storage
//! outlives them ([`lifetimes`]), and the value reaches what is stored but not its key.

mod caches;
mod lifetimes;
mod requests;
mod tasks;
mod workers;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Cause, Fault, Searched, Stop};
use crate::domain::{Allocation, Atom, Base, Label, Object, Presence, Site, Type, Value};
use crate::engine::{Access, Action, Flows, Step, Storage, VisitId};
use crate::graph::FunctionId;
use crate::ir::Body;
use crate::models::{is_map, runtime};

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Leak {
    /// A cell or a shared future that is computed once for everyone.
    Once,
    Cache,
    /// A task that inherited the value, and gets work from other requests.
    Worker,
    /// A `DataLoader` that several requests use.
    Batch,
    /// A task that uses an `Owned` value, and that nobody waits for.
    Unawaited,
}

/// Why it may be no leak after all.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Doubt {
    /// The value is a copy, perhaps of the same one for all requests.
    SameValue,
    /// The key comes from another of the request's values, which may imply this one.
    OtherKey,
    /// It is filled whatever was there, as a store is, and yet is read as a cache is.
    FilledElsewhere,
    /// Each request may start a worker that is meant to act for it alone.
    OwnWorker,
}

/// A leak, before its allow comments are looked at.
struct Suspect {
    leak: Leak,
    doubt: Option<Doubt>,
    ty: Type,
    installed: Site,
    shared: Step,
    /// Down to the read.
    path: Vec<Step>,
}

struct Leaks<'a> {
    searched: Searched<'a>,
    accesses: Vec<(Step, Access)>,
    bodies: RefCell<FxHashMap<FunctionId, Rc<Body>>>,
}

impl<'a> Searched<'a> {
    /// What a second search must follow, if this one has seen anything that could be a leak.
    pub fn suspected_flows(self) -> Option<Flows> {
        let leaks = Leaks::of(self);
        let is_spawn = |access: &Access| matches!(access, Access::Spawns(_));
        let steps = |spawns: bool| {
            Vec::from_iter(
                leaks.accesses.iter().filter(|it| is_spawn(&it.1) == spawns).map(|it| it.0),
            )
        };
        let (spawns, touches) = (steps(true), steps(false));
        let mut flows = Flows::default();
        for (ty, _) in self.present_reads() {
            if runtime::is_owned(ty) {
                flows.types.extend((!self.installs_around(&spawns, ty).is_empty()).then_some(ty));
            // Our own types, such as a deadline, say how work is done and not whose it is.
            } else if !runtime::is_ours(ty.split("::").next().unwrap_or_default())
                && leaks.request_around(&touches, ty).is_some()
            {
                flows.types.insert(ty);
            }
        }
        leaks.add_ingredients(&mut flows);
        (!flows.types.is_empty()).then_some(flows)
    }

    /// For the second search.
    pub fn leaks(self) -> Vec<Fault> {
        let leaks = Leaks::of(self);
        let mut suspects = leaks.in_storage();
        suspects.extend(leaks.in_workers());
        suspects.extend(leaks.in_unawaited_tasks());
        suspects.into_iter().filter_map(|suspect| leaks.fault(suspect)).collect()
    }
}

impl<'a> Leaks<'a> {
    fn of(searched: Searched<'a>) -> Self {
        let accesses =
            searched.trace.steps().filter_map(|(step, event)| Some((step, event.access()?)));
        Self { searched, accesses: accesses.collect(), bodies: RefCell::default() }
    }

    fn body(&self, function: FunctionId) -> Rc<Body> {
        let program = self.searched.graph.program;
        let parse = || {
            Body::parse(&program.module(function).read(program.function(function).body.clone()))
                .into()
        };
        self.bodies.borrow_mut().entry(function).or_insert_with(parse).clone()
    }

    fn function(&self, visit: VisitId) -> FunctionId {
        self.searched.trace.visits[visit].function
    }

    fn access(&self, step: Step) -> Option<Access> {
        self.searched.trace.event(step).access()
    }

    fn steps_of(&self, visit: VisitId) -> Vec<Step> {
        self.searched.trace.steps_of(visit).map(|(step, _)| step).collect()
    }

    /// All that one instruction did.
    fn steps_with(&self, step: Step) -> Vec<Step> {
        let (trace, mut steps) = (self.searched.trace, self.steps_of(step.visit));
        steps.retain(|other| trace.event(*other).place == trace.event(step).place);
        steps
    }

    /// The shortest way from one of `starts` to a read of `ty`, as far as `enters` allows.
    fn path_to_read(
        &self,
        starts: Vec<Step>,
        ty: Type,
        enters: impl Fn(Step) -> bool,
    ) -> Option<Vec<Step>> {
        let trace = self.searched.trace;
        let (mut queue, mut called_by) = (VecDeque::from(starts.clone()), FxHashMap::default());
        while let Some(step) = queue.pop_front() {
            match trace.event(step).action {
                Action::Read { ty: read, presence, .. }
                    if read == ty && presence != Presence::Absent =>
                {
                    let up = |step: &Step| {
                        called_by.get(&step.visit).copied().filter(|_| !starts.contains(step))
                    };
                    let mut path = Vec::from_iter(std::iter::successors(Some(step), up));
                    path.reverse();
                    return Some(path);
                }
                Action::Call(callee) if !called_by.contains_key(&callee) => {
                    called_by.insert(callee, step);
                    queue.extend(self.steps_of(callee).into_iter().filter(|step| enters(*step)));
                }
                _ => {}
            }
        }
        None
    }

    /// The way to the read of `ty` that is nearest to `step`: in what it runs, or else in its callers.
    fn path_near(&self, step: Step, ty: Type) -> Option<Vec<Step>> {
        let around = std::iter::once(step)
            .chain(self.searched.above(step.visit))
            .map(|it| self.steps_of(it.visit));
        std::iter::once(self.steps_with(step))
            .chain(around)
            .find_map(|starts| self.path_to_read(starts, ty, |_| true))
    }

    fn fault(
        &self,
        Suspect { leak, doubt, ty, installed, shared, path }: Suspect,
    ) -> Option<Fault> {
        let searched = self.searched;
        let mut above = std::iter::once(shared).chain(searched.above(shared.visit));
        let shared = above.find(|step| searched.stop(*step).location.is_some())?;
        let steps = Vec::from_iter(std::iter::once(shared).chain(path));
        // A comment where the value is installed would hide every later leak of that type.
        if steps.iter().any(|step| searched.is_accepted(searched.trace.site(*step), &ty)) {
            return None;
        }
        let stops = steps.into_iter().map(|step| searched.stop(step));
        let path: Vec<Stop> = stops.filter(|stop| stop.location.is_some()).collect();
        Some(Fault {
            ty: ty.to_string(),
            cause: Cause::Leak(leak, doubt),
            path,
            related: searched.location(installed),
        })
    }
}

/// `value`, with what its tokens and the shared objects that it points to were made with.
fn with_contents(value: Value) -> Value {
    let (mut all, mut before) = (value.flattened(), Value::NONE);
    while all != before {
        before = all;
        let inside = all.atoms().map(|atom| match atom {
            Atom::Token(token) => token.inner.all(),
            _ => objects_in(atom.into()).map(|object| object.initial.all()).collect(),
        });
        all = all.join(Value::from_iter(inside).flattened());
    }
    all
}

/// Whether the pointer to it has lost its layout, and so comes mixed with its neighbours.
fn is_mixed(Storage { ty, at }: Storage) -> bool {
    let has_own_items = at.has_label(Label::Found(ty)) && is_map(ty);
    has_own_items
        || at.tokens().next().is_some()
        || at.pointers().any(|it| matches!(it.base, Base::Frozen(_)))
}

fn objects_in(value: Value) -> impl Iterator<Item = Object> {
    value
        .pointers()
        .filter_map(|pointer| if let Base::Shared(it) = pointer.base { Some(it) } else { None })
}

fn channels_in(value: Value) -> impl Iterator<Item = Object> {
    objects_in(value)
        .filter(|object| matches!(*object.allocation, Allocation::Heap { header: 0, .. }))
}
