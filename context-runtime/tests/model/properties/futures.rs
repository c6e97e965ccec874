//! Runs a program with async functions and futures.

use std::future::Future;
use std::sync::Arc;
use std::thread;

use context_runtime::{detached, entry_context, scope, with_context, ContextExt, Snapshot};
use futures_util::future::BoxFuture;

use super::executor::{block_on, pause, Executor};
use super::program::{Entry, Leg, Origin, Passage, Route, Step, Steps, Value, Work};
use super::run::{made_in_entry, Installed, Unused};
use crate::types::for_type;

type Task = BoxFuture<'static, ()>;
pub type Run = super::run::Run<Spawner>;

#[derive(Clone, Copy)]
pub enum Spawner {
    InPlace,
    Threads,
    Tokio,
    Nesting(Executor),
}

pub fn make(run: Run, work: Work) -> Task {
    match work {
        Work::Steps(steps) => Box::pin(annotated_steps(run, steps)),
        Work::Wrapped(inner, leg) => pass(run.clone(), leg, make(run, Work::clone(&inner))),
    }
}

#[with_context]
async fn annotated_steps(run: Run, steps: Steps, #[context] _unused: Option<&Unused>) {
    take_steps(&run, &steps).await;
}

fn make_from(origin: Origin, run: Run, work: Work) -> Task {
    match origin {
        Origin::Here => make(run, work),
        Origin::Pinned => Box::pin(make(run, work).in_current_context()),
        Origin::Child(value) => made_in_entry(value, || make(run, work)),
        Origin::Stranger(value) => detached(|| made_in_entry(value, || make(run, work))),
    }
}

async fn take_steps(run: &Run, steps: &[Step]) {
    for step in steps {
        match step {
            Step::Read(number) => run.read(*number),
            Step::Pause => pause().await,
            Step::Errand(origin, work, route) => {
                follow(run, route, make_from(*origin, run.clone(), work.clone())).await;
            }
        }
    }
}

async fn follow(run: &Run, route: &Route, task: Task) {
    match (route, run.spawner()) {
        (Route::Via(leg), _) => pass(run.clone(), leg.clone(), task).await,
        (Route::Helper, Spawner::Threads) => thread::spawn(|| block_on(task)).join().unwrap(),
        (Route::Helper, Spawner::Tokio) => drop(tokio::spawn(task)),
        (Route::Helper, Spawner::Nesting(tokio @ Executor::LocalSets)) => tokio.spawn(task),
        (Route::Helper | Route::Run, _) => task.await,
    }
}

fn pass(run: Run, leg: Arc<Leg>, task: Task) -> Task {
    match leg.passage {
        Passage::Spawn(way) => Box::pin(spawn_leg(way, run, leg, task)),
        Passage::HandedTo(entry) => {
            enter(entry, task, Box::new(move |task| Box::pin(beyond(run, leg, task))))
        }
        Passage::CapturedBy(entry) => {
            enter(entry, Box::pin(capturing(run, leg, task)), Box::new(|outer| outer))
        }
        Passage::Scope(Value { slot, id }) => {
            let inside = capturing(run, leg, task);
            for_type!(TYPE = slot => Box::pin(scope(Installed::<TYPE>(id), inside)))
        }
        Passage::InCurrentContext => Box::pin(capturing(run, leg, task).in_current_context()),
        Passage::Detached => Box::pin(Snapshot::empty().bind(capturing(run, leg, task))),
    }
}

async fn beyond(run: Run, leg: Arc<Leg>, task: Task) {
    take_steps(&run, &leg.before).await;
    follow(&run, &leg.next, task).await;
    take_steps(&run, &leg.after).await;
}

#[with_context]
async fn capturing(run: Run, leg: Arc<Leg>, task: Task, #[context] _unused: Option<&Unused>) {
    beyond(run, leg, task).await;
}

/// The attribute tells these ways apart by their names, and carries the context differently.
#[with_context]
async fn spawn_leg(
    way: usize,
    run: Run,
    leg: Arc<Leg>,
    task: Task,
    #[context] _unused: Option<&Unused>,
) {
    match *run.spawner() {
        Spawner::InPlace => beyond(run, leg, task).await,
        Spawner::Threads => thread::spawn(move || block_on(beyond(run, leg, task))).join().unwrap(),
        Spawner::Tokio => drop(match way % 4 {
            0 => tokio::spawn(beyond(run, leg, task)),
            1 => tokio::spawn(capturing(run, leg, task)),
            2 => tokio::spawn(async move { beyond(run, leg, task).await }),
            _ => tokio::task::spawn_blocking(move || block_on(beyond(run, leg, task))),
        }),
        Spawner::Nesting(executor) => match way % 2 {
            0 => executor.spawn(beyond(run, leg, task)),
            _ => executor.spawn(capturing(run, leg, task)),
        },
    }
}

/// What an entry does with its work. The alias keeps this from being handed over too.
type Body = Box<dyn FnOnce(Task) -> Task + Send>;

fn enter(entry: Entry, task: Task, body: Body) -> Task {
    for_type!(TYPE = entry.value.slot => {
        let value = Installed::<TYPE>(entry.value.id);
        match (entry.isolates, entry.takes_box) {
            (false, false) => Box::pin(takes_impl(value, task, body)),
            (false, true) => Box::pin(takes_box(value, task, body)),
            (true, false) => Box::pin(isolate_takes_impl(value, task, body)),
            (true, true) => Box::pin(isolate_takes_box(value, task, body)),
        }
    })
}

#[entry_context(init = value)]
async fn takes_impl<const TYPE: usize>(
    value: Installed<TYPE>,
    task: impl Future<Output = ()> + Send + 'static,
    body: Body,
) {
    body(Box::pin(task)).await;
}

#[entry_context(init = value)]
async fn takes_box<const TYPE: usize>(
    value: Installed<TYPE>,
    task: BoxFuture<'static, ()>,
    body: Body,
) {
    body(task).await;
}

#[entry_context(isolate, init = value)]
async fn isolate_takes_impl<const TYPE: usize>(
    value: Installed<TYPE>,
    task: impl Future<Output = ()> + Send + 'static,
    body: Body,
) {
    body(Box::pin(task)).await;
}

#[entry_context(isolate, init = value)]
async fn isolate_takes_box<const TYPE: usize>(
    value: Installed<TYPE>,
    task: BoxFuture<'static, ()>,
    body: Body,
) {
    body(task).await;
}
