//! Makes up a program while running it. Each real future or closure is wrapped in the model's.

use std::future::{poll_fn, Future};
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::pin::Pin;
use std::task::{self, Poll, Waker};
use std::thread;

use context_runtime::{
    detached, in_current_context, scope, sync_scope, try_get, ContextExt, Envelope, Snapshot,
};

use super::annotated::{self, Job, Task};
use super::model::{Added, Context, Scope, Values};
use super::world::{Log, Value, World};
use crate::types::{for_type, TYPES};

/// The payload of the panics that a program means to raise.
struct Planned;

pub fn run(seed: u64) -> Log {
    let world = World::new(seed);
    while world.take_step() {
        catch(|| step(&world));
        world.check_reads();
        world.check_drops();
    }
    world.finish()
}

fn catch(work: impl FnOnce()) {
    match catch_unwind(AssertUnwindSafe(work)) {
        Err(payload) if !payload.is::<Planned>() => resume_unwind(payload),
        _ => {}
    }
}

fn rethrow(result: thread::Result<()>) {
    result.unwrap_or_else(|payload| resume_unwind(payload));
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Call,
    Drive,
    Catch,
    Panic,
    OnNewThread,
    ShelveJob,
    ShelveTask,
    ShelveSnapshot,
    ShelveRef,
    ForgetJob,
}

fn step(world: &World) {
    use Step::*;
    const COMMON: &[Step] = &[Call, Call, Drive, Drive, Drive, ShelveJob, ShelveTask];
    const RARE: &[Step] = &[Catch, Panic, OnNewThread, ShelveSnapshot, ShelveRef, ForgetJob];
    world.check_reads();
    match world.choose(if world.below(5) == 0 { RARE } else { COMMON }) {
        Call => call(world, job(world)),
        Drive => drive(world, task(world)),
        Catch => catch(|| steps(world)),
        Panic => resume_unwind(Box::new(Planned)),
        OnNewThread => rethrow(thread::scope(|threads| threads.spawn(|| steps(world)).join())),
        ShelveJob => world.put(|shelf| &mut shelf.jobs, job(world)),
        ShelveTask => world.put(|shelf| &mut shelf.tasks, task(world)),
        ShelveSnapshot => world.put(|shelf| &mut shelf.snapshots, snapshot(world)),
        ShelveRef => world.put(|shelf| &mut shelf.jobs, later_read_of_ref(world)),
        ForgetJob => std::mem::forget(job(world)),
    }
    world.check_reads();
}

fn steps(world: &World) {
    world.check_reads();
    for _ in 0..=world.below(3) {
        if world.take_step() {
            step(world);
        }
    }
    world.note("End".into());
}

fn later_read_of_ref(world: &World) -> Job {
    let (world, slot) = (world.clone(), world.below(TYPES));
    let token = Context::now().values[slot].take();
    for_type!(TYPE = slot => {
        let value = try_get::<Value<TYPE>>();
        Box::new(move || world.compare("ref", value.clone().map(|v| v.id), token.map(|id| *id)))
    })
}

#[derive(Clone, Copy, Debug)]
enum Source {
    CurrentSnapshot,
    ShelvedSnapshot,
    With,
    Without,
}

fn snapshot(world: &World) -> (Snapshot, Values) {
    use Source::*;
    match world.choose(&[CurrentSnapshot, ShelvedSnapshot, With, Without]) {
        CurrentSnapshot => (Snapshot::current(), Context::now().values),
        ShelvedSnapshot => world.take(|shelf| &mut shelf.snapshots).unwrap_or_default(),
        With => {
            let ((base, mut values), (slot, token)) = (snapshot(world), world.new_token());
            let id = **values[slot].insert(token);
            (for_type!(TYPE = slot => base.with(world.value::<TYPE>(id))), values)
        }
        Without => {
            let ((base, mut values), slot) = (snapshot(world), world.below(TYPES));
            values[slot] = None;
            (for_type!(TYPE = slot => base.without::<Value<TYPE>>()), values)
        }
    }
}

/// The ways to add a value, each of which has a plain and an async form.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Adder {
    Function,
    Entry,
    IsolateEntry,
}

/// The model's scope, and the type and id of the value for the real one.
fn adding(world: &World, adder: Adder) -> (Scope, usize, usize) {
    let (slot, token) = world.new_token();
    let (id, is_entry, isolates) = (*token, adder != Adder::Function, adder == Adder::IsolateEntry);
    (Scope::Adding(Added { slot, token, is_entry, isolates }), slot, id)
}

#[derive(Clone, Copy, Debug)]
enum JobKind {
    PlainJob,
    ShelvedJob,
    BoundClosure,
    PoolJob,
    InEnvelope,
}

fn job(world: &World) -> Job {
    use JobKind::*;
    let (own, context) = (world.clone(), Context::now());
    match world.choose(&[
        PlainJob,
        PlainJob,
        ShelvedJob,
        BoundClosure,
        PoolJob,
        PoolJob,
        InEnvelope,
    ]) {
        PlainJob => Box::new(move || steps(&own)),
        ShelvedJob => world.take(|shelf| &mut shelf.jobs).unwrap_or_else(|| job(world)),
        BoundClosure => {
            let inner = job(world);
            let real = in_current_context!(move || inner());
            Box::new(move || Scope::Exactly(context.values).run(false, real))
        }
        PoolJob => {
            let (real, mut model) = (annotated::pool_job(job(world)), Scope::job());
            Box::new(move || model.run(false, real))
        }
        InEnvelope => {
            let real = Envelope::new(job(world));
            Box::new(move || Scope::Exactly(context.values).run(false, || real.open(|job| job())))
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Caller {
    Directly,
    Under(Adder),
    InSnapshot,
    Detached,
    InSpawnedThread,
}

fn call(world: &World, job: Job) {
    use {Adder::*, Caller::*};
    let adders = [Function, Entry, IsolateEntry].map(Under);
    let others = [Directly, InSnapshot, Detached, InSpawnedThread];
    match world.choose(if world.below(3) == 0 { &others } else { &adders }) {
        Directly => job(),
        Under(adder) => {
            let (mut model, slot, id) = adding(world, adder);
            for_type!(TYPE = slot => model.run(false, || match adder {
                Function => sync_scope(world.value::<TYPE>(id), job),
                Entry => annotated::plain_entry(world.value::<TYPE>(id), job),
                IsolateEntry => annotated::plain_isolate(world.value::<TYPE>(id), job),
            }));
        }
        InSnapshot => {
            let (real, values) = snapshot(world);
            Scope::Exactly(values).run(false, || real.run(job));
        }
        Detached => Scope::Exactly(Values::default()).run(false, || detached(job)),
        InSpawnedThread => {
            let mut model = Scope::job();
            rethrow(annotated::spawn_thread(Box::new(move || model.run(false, job))));
        }
    }
}

/// Applies the model's rule around each poll of a real future, and around its drop.
struct Mirror {
    model: Scope,
    real: Option<Task>,
    /// It is the spawn of a future that needs none of the spawner's values.
    lets_go: bool,
}

impl Future for Mirror {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<()> {
        let Self { model, real, lets_go } = &mut *self;
        let poll = model.run(false, || real.as_mut().unwrap().as_mut().poll(cx));
        if let (true, Scope::Started(context)) = (*lets_go, model) {
            context.values = Values::default();
        }
        poll
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.model.run(true, || self.real = None);
    }
}

fn scoped(model: Scope, real: impl Future<Output = ()> + Send + 'static) -> Task {
    Box::pin(Mirror { model, real: Some(Box::pin(real)), lets_go: false })
}

#[derive(Clone, Copy, Debug)]
enum TaskKind {
    PlainTask,
    ShelvedTask,
    AsyncFunction,
    ReturnedByEntry,
    Within(Adder),
    Bound,
    InCurrentContext,
    SpawnedPlain,
    SpawnedIsolate,
}

fn task(world: &World) -> Task {
    use {Adder::*, TaskKind::*};
    let kinds: &[TaskKind] = match world.below(9) {
        0..3 => &[PlainTask, PlainTask, ShelvedTask],
        3..5 => &[AsyncFunction, ReturnedByEntry],
        5..8 => &[Within(Function), Within(Entry), Within(IsolateEntry)],
        _ => &[Bound, InCurrentContext, SpawnedPlain, SpawnedIsolate],
    };
    match world.choose(kinds) {
        PlainTask => Box::pin(async_steps(ReadsOnDrop(world.clone()))),
        ShelvedTask => world.take(|shelf| &mut shelf.tasks).unwrap_or_else(|| task(world)),
        AsyncFunction => Box::pin(annotated::async_function(world.clone(), task(world))),
        ReturnedByEntry => {
            let (inner, (model, slot, id)) = (task(world), adding(world, Function));
            for_type!(TYPE = slot => scoped(model, annotated::returning_entry(world.value::<TYPE>(id), inner)))
        }
        Within(adder) => {
            let (inner, (model, slot, id)) = (task(world), adding(world, adder));
            for_type!(TYPE = slot => {
                let value = world.value::<TYPE>(id);
                match adder {
                    Function => scoped(model, scope(value, inner)),
                    Entry => scoped(model, annotated::async_entry(value, inner)),
                    IsolateEntry => scoped(model, annotated::async_isolate(value, inner)),
                }
            })
        }
        Bound => {
            let (real, values) = snapshot(world);
            scoped(Scope::Exactly(values), real.bind(task(world)))
        }
        InCurrentContext => {
            scoped(Scope::Exactly(Context::now().values), task(world).in_current_context())
        }
        SpawnedPlain => {
            let real = annotated::spawn_plain(task(world));
            scoped(Scope::task(), real)
        }
        SpawnedIsolate => {
            let (inner, (model, slot, id)) = (task(world), adding(world, IsolateEntry));
            let real =
                for_type!(TYPE = slot => annotated::spawn_isolate(world.value::<TYPE>(id), inner));
            Box::pin(Mirror {
                model: Scope::task(),
                real: Some(scoped(model, real)),
                lets_go: true,
            })
        }
    }
}

struct ReadsOnDrop(World);

impl Drop for ReadsOnDrop {
    fn drop(&mut self) {
        self.0.check_reads();
    }
}

#[derive(Clone, Copy, Debug)]
enum AsyncStep {
    Suspend,
    Await,
    Block,
}

async fn async_steps(owner: ReadsOnDrop) {
    use AsyncStep::*;
    let world = &owner.0;
    for _ in 0..=world.below(4) {
        world.check_reads();
        match world.choose(if world.take_step() { &[Suspend, Await, Block] } else { &[Suspend] }) {
            Suspend => {
                let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
                poll_fn(|_| polls.next().unwrap()).await;
            }
            Await => task(world).await,
            Block => step(world),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Fate {
    Polled,
    Moved,
    Shelved,
    Cancelled,
    Forgotten,
}

fn drive(world: &World, mut task: Task) {
    use Fate::*;
    let cx = &mut task::Context::from_waker(Waker::noop());
    loop {
        const OTHERWISE: &[Fate] = &[Moved, Shelved, Shelved, Cancelled, Cancelled, Forgotten];
        match world.choose(if world.below(4) == 0 { OTHERWISE } else { &[Polled] }) {
            Polled if task.as_mut().poll(cx).is_pending() => world.check_reads(),
            Polled | Cancelled => return,
            Moved => {
                return rethrow(thread::scope(|threads| {
                    threads.spawn(|| drive(world, task)).join()
                }))
            }
            Shelved => return world.put(|shelf| &mut shelf.tasks, task),
            Forgotten => return std::mem::forget(task),
        }
    }
}
