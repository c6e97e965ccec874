//! What a program's text promises each of its reads, worked out without running it.

use std::collections::BTreeMap;

use super::program::{Entry, Origin, Passage, Program, Route, Step, Value, Work};
use crate::types::TYPES;

#[derive(Clone, Debug, Default)]
pub struct Promise {
    /// For each type, the value of an entry that this code was handed to, unless it is shadowed.
    pub handed: [Option<usize>; TYPES],
    /// The values of the scopes that this code was written in, or was sent through.
    pub ancestors: Vec<usize>,
    /// The types that entries had installed where this code was written, which it may demand.
    pub proved: [bool; TYPES],
}

impl Promise {
    fn add(&mut self, value: Value) {
        self.handed[value.slot] = None;
        self.ancestors.push(value.id);
    }

    fn in_entry(mut self, value: Value) -> Self {
        self.add(value);
        self.proved[value.slot] = true;
        self
    }

    /// For the steps on the far side of `passage`.
    fn beyond(mut self, passage: Passage) -> Self {
        match passage {
            Passage::HandedTo(Entry { value, isolates, .. }) => {
                return if isolates { Self::default() } else { self }.in_entry(value);
            }
            // The far side is the inside of the entry's argument.
            Passage::CapturedBy(entry) => self.send_through(Passage::HandedTo(entry)),
            Passage::Scope(value) => self.add(value),
            Passage::Detached => return Self::default(),
            Passage::Spawn(_) | Passage::InCurrentContext => {}
        }
        self
    }

    /// For work that was written before `passage`, and is sent through it.
    fn send_through(&mut self, passage: Passage) {
        match passage {
            Passage::HandedTo(Entry { value, .. }) => {
                self.add(value);
                self.handed[value.slot] = Some(value.id);
            }
            Passage::CapturedBy(Entry { value, .. }) | Passage::Scope(value) => self.add(value),
            Passage::Detached => *self = Self::default(),
            Passage::Spawn(_) | Passage::InCurrentContext => {}
        }
    }
}

/// By the number of the read.
#[derive(Default)]
pub struct Promises(pub BTreeMap<usize, Promise>);

impl Promises {
    pub fn of(program: &Program) -> Self {
        let mut promises = Self::default();
        program.requests.iter().for_each(|request| promises.work(request, Promise::default()));
        promises
    }

    fn work(&mut self, work: &Work, own: Promise) {
        match work {
            Work::Steps(steps) => self.steps(steps, &own),
            Work::Wrapped(inner, leg) => {
                let sent = self.route(&Route::Via(leg.clone()), own);
                self.work(inner, sent);
            }
        }
    }

    fn steps(&mut self, steps: &[Step], here: &Promise) {
        for step in steps {
            match step {
                Step::Read(number) => drop(self.0.insert(*number, here.clone())),
                Step::Pause => {}
                Step::Errand(origin, work, route) => {
                    let sent = self.route(route, here.clone());
                    let own = match *origin {
                        Origin::Here => sent,
                        Origin::Pinned => here.clone(),
                        Origin::Child(value) => here.clone().in_entry(value),
                        Origin::Stranger(value) => Promise::default().in_entry(value),
                    };
                    self.work(work, own);
                }
            }
        }
    }

    /// Visits the steps along `route`, and returns the promise to work that was made at its start.
    fn route(&mut self, mut route: &Route, mut here: Promise) -> Promise {
        let mut sent = here.clone();
        while let Route::Via(leg) = route {
            sent.send_through(leg.passage);
            here = here.beyond(leg.passage);
            self.steps(&leg.before, &here);
            self.steps(&leg.after, &here);
            route = &leg.next;
        }
        sent
    }
}
