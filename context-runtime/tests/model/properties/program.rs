//! Programs as data. Each can be run with closures or with futures, under any schedule.

use std::sync::Arc;

pub type Steps = Arc<[Step]>;

/// Requests that have nothing to do with each other, but share threads.
pub struct Program {
    pub requests: Vec<Work>,
}

pub enum Step {
    /// Reads every type. The number is unique in its program.
    Read(usize),
    /// Lets the schedule run other work, if it can on this very stack.
    Pause,
    /// Makes some work, and sends it along a route.
    Errand(Origin, Work, Route),
}

/// A closure or future that was written in annotated code.
#[derive(Clone)]
pub enum Work {
    Steps(Steps),
    /// `entry(work)` or `scope(value, work)`, made beside that work and not yet started.
    Wrapped(Arc<Work>, Arc<Leg>),
}

#[derive(Clone, Copy)]
pub enum Origin {
    Here,
    /// Here, and then tied to this context.
    Pinned,
    /// In an entry that was called from here, and has returned.
    Child(Value),
    /// In an unrelated request.
    Stranger(Value),
}

#[derive(Clone)]
pub enum Route {
    /// The work is called or awaited.
    Run,
    /// A function with no attribute moves it to a thread or tokio task, if the schedule has any.
    Helper,
    Via(Arc<Leg>),
}

/// A passage, and what happens on its far side.
#[derive(Clone)]
pub struct Leg {
    pub passage: Passage,
    pub before: Steps,
    pub next: Route,
    pub after: Steps,
}

#[derive(Clone, Copy)]
pub enum Passage {
    /// Into a task, thread or job. The number picks one of the schedule's ways to start those.
    Spawn(usize),
    /// Into an entry, as its argument.
    HandedTo(Entry),
    /// Into an entry, captured by the closure or future that is its argument.
    CapturedBy(Entry),
    /// Into `scope` or `sync_scope`.
    Scope(Value),
    InCurrentContext,
    Detached,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub value: Value,
    pub isolates: bool,
    /// Whether the parameter is a `Box<dyn ..>` rather than an `impl`.
    pub takes_box: bool,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub slot: usize,
    /// Unique in its program.
    pub id: usize,
}
