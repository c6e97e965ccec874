//! Runs a program with plain functions and closures.

use std::sync::Arc;
use std::thread;

use context_runtime::{detached, entry_context, sync_scope, with_context, Snapshot};
use rayon::{join, ThreadPool};

use super::program::{Entry, Leg, Origin, Passage, Route, Step, Value, Work};
use super::run::{as_bystander, made_in_entry, Installed, Unused};
use crate::types::for_type;

type Job = Box<dyn FnOnce() + Send>;
pub type Run = super::run::Run<Spawner>;

#[derive(Clone)]
pub enum Spawner {
    InPlace,
    Threads,
    Pool(Arc<ThreadPool>),
}

#[with_context]
pub fn make(run: Run, work: Work, #[context] _unused: Option<&Unused>) -> Job {
    match work {
        Work::Steps(steps) => Box::new(move || take_steps(&run, &steps)),
        Work::Wrapped(inner, leg) => {
            let inner = make(run.clone(), Work::clone(&inner));
            Box::new(move || pass(run, leg, inner))
        }
    }
}

fn make_from(origin: Origin, run: Run, work: Work) -> Job {
    match origin {
        Origin::Here => make(run, work),
        Origin::Pinned => {
            let here = Snapshot::current();
            Box::new(move || here.run(|| make(run, work)()))
        }
        Origin::Child(value) => made_in_entry(value, || make(run, work)),
        Origin::Stranger(value) => detached(|| made_in_entry(value, || make(run, work))),
    }
}

fn take_steps(run: &Run, steps: &[Step]) {
    for step in steps {
        match step {
            Step::Read(number) => run.read(*number),
            Step::Pause => steal_a_job(),
            Step::Errand(origin, work, route) => {
                follow(run, route, make_from(*origin, run.clone(), work.clone()));
            }
        }
    }
}

fn steal_a_job() {
    rayon::yield_now();
}

fn follow(run: &Run, route: &Route, job: Job) {
    match (route, run.spawner()) {
        (Route::Via(leg), _) => pass(run.clone(), leg.clone(), job),
        (Route::Helper, Spawner::Threads) => thread::spawn(job).join().unwrap(),
        (Route::Helper | Route::Run, _) => job(),
    }
}

fn pass(run: Run, leg: Arc<Leg>, job: Job) {
    match leg.passage {
        Passage::Spawn(way) => spawn_leg(way, run, leg, job),
        Passage::HandedTo(entry) => {
            enter(entry, job, Box::new(move |job| beyond(run, leg, job)));
        }
        Passage::CapturedBy(entry) => {
            enter(entry, capturing(run, leg, job), Box::new(|outer| outer()));
        }
        Passage::Scope(Value { slot, id }) => {
            for_type!(TYPE = slot => sync_scope(Installed::<TYPE>(id), capturing(run, leg, job)));
        }
        // A call is in the current context as it is.
        Passage::InCurrentContext => beyond(run, leg, job),
        Passage::Detached => detached(capturing(run, leg, job)),
    }
}

fn beyond(run: Run, leg: Arc<Leg>, job: Job) {
    take_steps(&run, &leg.before);
    follow(&run, &leg.next, job);
    take_steps(&run, &leg.after);
}

#[with_context]
fn capturing(run: Run, leg: Arc<Leg>, job: Job, #[context] _unused: Option<&Unused>) -> Job {
    Box::new(move || beyond(run, leg, job))
}

/// The attribute tells these ways apart by their names, and carries the context differently.
#[with_context]
fn spawn_leg(way: usize, run: Run, leg: Arc<Leg>, job: Job, #[context] _unused: Option<&Unused>) {
    match run.spawner().clone() {
        Spawner::InPlace => beyond(run, leg, job),
        Spawner::Threads => thread::spawn(move || beyond(run, leg, job)).join().unwrap(),
        Spawner::Pool(pool) => match way % 6 {
            0 => rayon::spawn(move || beyond(run, leg, job)),
            1 => pool.spawn(move || beyond(run, leg, job)),
            2 => pool.spawn_fifo(move || beyond(run, leg, job)),
            3 => pool.install(move || beyond(run, leg, job)),
            4 => rayon::join(|| as_bystander(steal_a_job), move || beyond(run, leg, job)).1,
            _ => join(|| as_bystander(steal_a_job), move || beyond(run, leg, job)).1,
        },
    }
}

/// What an entry does with its work. The alias keeps this from being handed over too.
type Body = Box<dyn FnOnce(Job)>;

fn enter(entry: Entry, job: Job, body: Body) {
    for_type!(TYPE = entry.value.slot => {
        let value = Installed::<TYPE>(entry.value.id);
        match (entry.isolates, entry.takes_box) {
            (false, false) => takes_impl(value, job, body),
            (false, true) => takes_box(value, job, body),
            (true, false) => isolate_takes_impl(value, job, body),
            (true, true) => isolate_takes_box(value, job, body),
        }
    })
}

#[entry_context(init = value)]
fn takes_impl<const TYPE: usize>(
    value: Installed<TYPE>,
    job: impl FnOnce() + Send + 'static,
    body: Body,
) {
    body(Box::new(job));
}

#[entry_context(init = value)]
fn takes_box<const TYPE: usize>(value: Installed<TYPE>, job: Box<dyn FnOnce() + Send>, body: Body) {
    body(job);
}

#[entry_context(isolate, init = value)]
fn isolate_takes_impl<const TYPE: usize>(
    value: Installed<TYPE>,
    job: impl FnOnce() + Send + 'static,
    body: Body,
) {
    body(Box::new(job));
}

#[entry_context(isolate, init = value)]
fn isolate_takes_box<const TYPE: usize>(
    value: Installed<TYPE>,
    job: Box<dyn FnOnce() + Send>,
    body: Body,
) {
    body(job);
}
