//! Makes up programs for which the rule makes a promise.
//!
//! These are left out, because it makes none:
//!
//! - A spawn between a scope and work that has not been handed to an entry since. Such a scope wins
//!   only while it runs the work itself, so the schedule would decide.
//! - Routes through more than eight scopes, which is as far as an entry reaches.
//! - Closures from `main` and from layers, which are meant to depend on their caller.
//!
//! These are left out because the runtime is known to get them wrong:
//!
//! - `outer(isolating(work))`, with both arguments made in one place. The `isolate` entry gives
//!   `work` the values of that place, even those that `outer` shadowed or hid.
//! - Work that is given as it is to a pool, or to an executor other than tokio, as in
//!   `pool.spawn(work)`. It looks like a call, so a scope beside it that steals it wins.

use std::slice;
use std::sync::Arc;

use super::program::{Entry, Leg, Origin, Passage, Program, Route, Step, Steps, Value, Work};
use crate::types::TYPES;

const LEGS_IN_ROUTE: usize = 4;
const LEGS_IN_WRAPPERS: usize = 2;

pub fn program(choices: &[u8]) -> Program {
    let mut generator = Generator { choices: choices.iter(), errands_left: 0, last_number: 0 };
    Program { requests: (0..=generator.below(3)).map(|_| generator.request()).collect() }
}

struct Generator<'a> {
    choices: slice::Iter<'a, u8>,
    errands_left: usize,
    last_number: usize,
}

impl Generator<'_> {
    fn below(&mut self, end: usize) -> usize {
        self.choices.next().map_or(0, |choice| usize::from(*choice) % end)
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 1
    }

    fn number(&mut self) -> usize {
        self.last_number += 1;
        self.last_number
    }

    fn value(&mut self) -> Value {
        Value { slot: self.below(TYPES), id: self.number() }
    }

    fn entry(&mut self) -> Entry {
        Entry { value: self.value(), isolates: self.one_in(3), takes_box: self.one_in(2) }
    }

    fn request(&mut self) -> Work {
        self.errands_left = 8;
        let passage = Passage::HandedTo(self.entry());
        let before = [self.errand(), Step::Pause].into();
        let leg = Leg { passage, before, next: Route::Run, after: self.steps(3) };
        Work::Wrapped(Arc::new(Work::Steps([].into())), Arc::new(leg))
    }

    fn steps(&mut self, most: usize) -> Steps {
        (0..self.below(most + 1)).map(|_| self.step()).collect()
    }

    fn step(&mut self) -> Step {
        match self.below(4) {
            0 => Step::Read(self.number()),
            3 if self.errands_left > 0 => {
                self.errands_left -= 1;
                self.errand()
            }
            _ => Step::Pause,
        }
    }

    fn errand(&mut self) -> Step {
        let origin = match self.below(9) {
            0..6 => Origin::Here,
            6 => Origin::Pinned,
            7 => Origin::Child(self.value()),
            _ => Origin::Stranger(self.value()),
        };
        let route = self.route(LEGS_IN_ROUTE, true);
        Step::Errand(origin, self.work(LEGS_IN_WRAPPERS, !has_scope(&route)), route)
    }

    fn work(&mut self, legs: usize, may_isolate: bool) -> Work {
        if legs == 0 || !self.one_in(3) {
            let steps = [self.step(), Step::Read(self.number())];
            return Work::Steps(steps.into());
        }
        let passage = match self.one_in(3) {
            true => Passage::Scope(self.value()),
            false => Passage::HandedTo(self.entry()),
        };
        let further = self.below(legs);
        let leg = self.leg(passage, further);
        let leg = if may_isolate { leg } else { without_isolation(&leg) };
        Work::Wrapped(Arc::new(self.work(legs - 1 - further, false)), leg)
    }

    fn route(&mut self, legs: usize, may_spawn: bool) -> Route {
        let passage = match self.below(20) {
            0 | 1 => return Route::Run,
            2 | 3 if may_spawn => return Route::Helper,
            _ if legs == 0 => return Route::Run,
            4..9 if may_spawn => Passage::Spawn(self.below(12)),
            9 => Passage::CapturedBy(self.entry()),
            10 | 11 => Passage::Scope(self.value()),
            12 => Passage::InCurrentContext,
            13 => Passage::Detached,
            _ => Passage::HandedTo(self.entry()),
        };
        Route::Via(self.leg(passage, legs - 1))
    }

    fn leg(&mut self, passage: Passage, further: usize) -> Arc<Leg> {
        let may_spawn = matches!(passage, Passage::HandedTo(_) | Passage::Spawn(_));
        let (before, next) = (self.steps(1), self.route(further, may_spawn));
        Arc::new(Leg { passage, before, next, after: self.steps(2) })
    }
}

fn has_scope(route: &Route) -> bool {
    let Route::Via(leg) = route else { return false };
    !matches!(leg.passage, Passage::Spawn(_)) || has_scope(&leg.next)
}

fn without_isolation(leg: &Leg) -> Arc<Leg> {
    let mut leg = leg.clone();
    if let Passage::HandedTo(entry) | Passage::CapturedBy(entry) = &mut leg.passage {
        entry.isolates = false;
    }
    if let Route::Via(next) = &mut leg.next {
        *next = without_isolation(next);
    }
    Arc::new(leg)
}
