//! The interleavings of the reference counts. Build with `RUSTFLAGS="--cfg context_loom"`.
//!
//! Loom fails a model that leaks a node, frees one twice, or drops a value in a race with a read.
#![cfg(context_loom)]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use context_runtime::{entry_context, scope, sync_scope, try_get, Ref, Snapshot};
use futures_util::FutureExt;
use loom::cell::UnsafeCell;
use loom::thread;

/// The standard library's mutex and atomics are invisible to loom, so they order nothing.
struct Value<const TYPE: usize> {
    memory: Mutex<UnsafeCell<()>>,
    alive: Alive,
}

impl<const TYPE: usize> Value<TYPE> {
    fn read(&self) {
        self.memory.lock().unwrap().with(|_| ());
    }
}

impl<const TYPE: usize> Drop for Value<TYPE> {
    fn drop(&mut self) {
        self.memory.lock().unwrap().with_mut(|_| ());
        self.alive.0.fetch_sub(1, Relaxed);
    }
}

#[derive(Clone, Default)]
struct Alive(Arc<AtomicUsize>);

impl Alive {
    fn value<const TYPE: usize>(&self) -> Value<TYPE> {
        self.0.fetch_add(1, Relaxed);
        Value { memory: Mutex::new(UnsafeCell::new(())), alive: self.clone() }
    }

    fn two_values(&self) -> Snapshot {
        Snapshot::empty().with(self.value::<0>()).with(self.value::<1>())
    }
}

type Racers = Vec<thread::JoinHandle<()>>;

fn check(model: fn(&Alive) -> Racers) {
    let mut builder = loom::model::Builder::new();
    // `LOOM_MAX_PREEMPTIONS` sets another bound.
    builder.preemption_bound.get_or_insert(3);
    builder.check(move || {
        let alive = Alive::default();
        model(&alive).into_iter().for_each(|racer| racer.join().unwrap());
        assert_eq!(alive.0.load(Relaxed), 0);
    });
}

fn read<const TYPE: usize>() {
    try_get::<Value<TYPE>>().unwrap().read();
}

fn race<T: 'static>(owned: T, work: fn(T)) -> thread::JoinHandle<()> {
    thread::spawn(move || work(owned))
}

#[test]
fn the_last_of_three_refs_frees_the_value() {
    check(|alive| {
        let held = sync_scope(alive.value::<0>(), try_get::<Value<0>>).unwrap();
        let racers = [held.clone(), held.clone()].map(|held| race(held, |held| held.read()));
        held.read();
        racers.into()
    });
}

#[test]
fn the_last_of_three_frame_holders_frees_the_value() {
    check(|alive| {
        let context = Snapshot::empty().with(alive.value::<0>());
        let racers = [context.clone(), context.clone()].map(|it| race(it, |it| it.run(read::<0>)));
        context.run(read::<0>);
        racers.into()
    });
}

#[test]
fn a_ref_on_loan_is_cloned_and_dropped_elsewhere_while_its_scope_ends() {
    check(|alive| {
        let work = |held: Ref<Value<0>>| [held.clone(), held].iter().for_each(|held| held.read());
        vec![alive.two_values().run(|| race(try_get().unwrap(), work))]
    });
}

#[test]
fn one_threads_ref_ends_anothers_loan() {
    check(|alive| {
        let context = alive.two_values();
        let swap = |(context, sent): (Snapshot, Ref<Value<0>>)| {
            let own = context.run(|| (try_get::<Value<0>>().unwrap(), drop(sent)).0);
            drop(context);
            own.read();
        };
        vec![context.run(|| race((Snapshot::current(), try_get().unwrap()), swap))]
    });
}

#[test]
fn a_lent_count_is_dropped_elsewhere_while_its_scope_ends() {
    check(|alive| {
        sync_scope(alive.value::<0>(), || {
            let racer = race(Snapshot::current(), |context| context.run(read::<0>));
            read::<0>();
            vec![racer]
        })
    });
}

#[test]
fn spare_counts_run_out_while_another_thread_releases() {
    check(|alive| {
        sync_scope(alive.value::<0>(), || {
            let racer = race(try_get::<Value<0>>().unwrap(), |held| held.read());
            drop([(); 3].map(|()| Snapshot::current()));
            read::<0>();
            vec![racer]
        })
    });
}

#[test]
fn a_ref_outlives_its_frame_on_another_thread() {
    check(|alive| {
        let context = alive.two_values();
        let own = race(context.get::<Value<1>>().unwrap(), |held| held.read());
        vec![own, race(context, |context| context.get::<Value<0>>().unwrap().read())]
    });
}

#[test]
fn a_parent_frame_is_released_by_its_child_and_its_holder_at_once() {
    check(|alive| {
        let parent = Snapshot::empty().with(alive.value::<0>());
        let racer = race(parent.with(alive.value::<1>()), |child| child.run(read::<0>));
        parent.run(read::<0>);
        vec![racer]
    });
}

#[test]
fn one_thread_shadows_a_value_while_another_drops_the_frame() {
    check(|alive| {
        let context = alive.two_values();
        let racer = race(context.clone(), |context| context.get::<Value<0>>().unwrap().read());
        let shadowing = context.with(alive.value::<0>());
        drop(context);
        shadowing.run(read::<1>);
        vec![racer]
    });
}

#[test]
fn a_spawned_entry_isolates_while_its_spawner_ends() {
    #[entry_context(isolate, init = value)]
    async fn worker(value: Value<1>) {
        read::<1>();
    }

    check(|alive| {
        sync_scope(alive.value::<0>(), || {
            let task = scope(alive.value::<2>(), worker(alive.value()));
            let racer = race(task, |task| task.now_or_never().unwrap());
            read::<0>();
            vec![racer]
        })
    });
}
