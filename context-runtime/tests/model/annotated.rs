//! The annotated code that programs are built from.

use std::future::Future;
use std::pin::Pin;
use std::thread;

use context_runtime::{entry_context, with_context};

use super::model::Context;
use super::world::{Value, World};

pub type Task = Pin<Box<dyn Future<Output = ()> + Send>>;
pub type Job = Box<dyn FnOnce() + Send>;

/// Only has to be there for a function to be annotated.
struct Unused;

#[entry_context(init = value)]
pub fn plain_entry<const TYPE: usize>(value: Value<TYPE>, job: Job) {
    job();
}

#[entry_context(isolate, init = value)]
pub fn plain_isolate<const TYPE: usize>(value: Value<TYPE>, job: Job) {
    job();
}

#[entry_context(init = value)]
pub async fn async_entry<const TYPE: usize>(value: Value<TYPE>, task: Task) {
    task.await;
}

#[entry_context(isolate, init = value)]
pub async fn async_isolate<const TYPE: usize>(value: Value<TYPE>, task: Task) {
    task.await;
}

#[with_context]
pub async fn async_function(world: World, task: Task, #[context] first: Option<&Value<0>>) {
    // Parameters keep the context of the first poll alive.
    let held = Context::now();
    task.await;
    world.compare("parameter", first.map(|value| value.id), held.values[0].as_deref().copied());
}

#[entry_context(init = value)]
pub fn returning_entry<const TYPE: usize>(value: Value<TYPE>, task: Task) -> Task {
    task
}

fn call(job: Job) {
    job();
}

/// Hands back what is spawned on it, so that the program chooses when and where that runs.
struct Executor;

impl Executor {
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> Task {
        Box::pin(task)
    }

    fn spawn_fifo(&self, job: impl FnOnce() + Send + 'static) -> Job {
        Box::new(job)
    }
}

async fn plain_function(task: Task) {
    task.await;
}

#[with_context]
pub fn spawn_plain(task: Task, #[context] _unused: Option<&Unused>) -> Task {
    Executor.spawn(plain_function(task))
}

#[with_context]
pub fn spawn_isolate<const TYPE: usize>(
    value: Value<TYPE>,
    task: Task,
    #[context] _unused: Option<&Unused>,
) -> Task {
    Executor.spawn(async_isolate(value, task))
}

#[with_context]
pub fn pool_job(job: Job, #[context] _unused: Option<&Unused>) -> Job {
    Executor.spawn_fifo(move || call(job))
}

#[with_context]
pub fn spawn_thread(job: Job, #[context] _unused: Option<&Unused>) -> thread::Result<()> {
    thread::spawn(job).join()
}
