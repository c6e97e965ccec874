//! The items behind the macros, used as no macro would. Reads may then be wrong, but memory must
//! stay sound: these tests have most to say under valgrind and AddressSanitizer.

use std::any::Any;
use std::mem::forget;
use std::pin::pin;

use context_runtime::__private::{
    enter_snapshot, install, install_shared, isolate, EnterOnDrop, Entry, Inheritance, LeaveOnDrop,
    Parameter, PlainEntry,
};
use context_runtime::{detached, scope, sync_scope, try_get, ContextExt, Snapshot};

use crate::support::*;

/// Whatever `misuse` leaves on the thread, the scope around it takes off again and frees.
fn contained(misuse: impl FnOnce(&Census) + Send) {
    let census = Census::default();
    on_a_new_thread(|| {
        detached(|| misuse(&census));
        assert_eq!((counted::<0>(), call_as(1, tenant)), (None, Some(1)));
    });
    assert_eq!(census.alive(), 0);
}

fn capture_of(value: Counted) -> Snapshot {
    sync_scope(value, Snapshot::current)
}

#[test]
fn guards_dropped_out_of_order_free_nothing_in_use() {
    contained(|census| {
        let outer = enter_snapshot(&capture_of(census.value(1)));
        let mut held = Parameter::new();
        let first = held.optional::<Counted>().unwrap();
        let inner = enter_snapshot(&capture_of(census.value(2)));
        let second = try_get::<Counted>().unwrap();
        drop(outer);
        drop(inner);
        assert_eq!((*first.id, *second.id), (1, 2));
    });
}

#[test]
fn a_forgotten_guard_leaves_its_context_alive_until_the_enclosing_scope_ends() {
    contained(|census| {
        forget(enter_snapshot(&capture_of(census.value(1))));
        assert_eq!((counted::<0>(), census.alive()), (Some(1), 1));
    });
}

#[test]
fn a_guard_can_outlive_the_scope_that_it_was_made_in() {
    contained(|census| {
        let guard =
            sync_scope(census.value::<0>(1), || enter_snapshot(&capture_of(census.value(2))));
        assert_eq!(census.alive(), 1);
        drop(guard);
        assert_eq!(counted::<0>(), Some(1));
    });
}

#[test]
fn guards_held_across_awaits_free_nothing_in_use() {
    async fn guarded(value: Counted) -> u32 {
        let _scope = PlainEntry::open();
        install(value, false);
        let mut held = Parameter::new();
        let value = held.optional::<Counted>().unwrap();
        suspend().await;
        *value.id
    }

    contained(|census| {
        let mut first = Box::pin(guarded(census.value(1)).in_current_context());
        let mut second = Box::pin(scope(Tenant(2), guarded(census.value(2))));
        let mut cancelled = Box::pin(guarded(census.value(3)));
        assert!(poll_once(first.as_mut()).is_pending());
        assert!(poll_once(cancelled.as_mut()).is_pending());
        assert!(poll_once(second.as_mut()).is_pending());
        assert_eq!(finish(first), 1);
        drop(cancelled);
        assert_eq!(finish(second), 2);
    });
}

#[test]
fn a_finished_scope_refuses_another_poll() {
    contained(|census| {
        let mut future = pin!(scope(census.value::<0>(1), async {}));
        assert!(poll_once(future.as_mut()).is_ready());
        assert_eq!(panic_message(|| poll_once(future)), "polled after completion");
    });
}

#[test]
fn no_guard_can_be_sent_to_another_thread() {
    struct Probe<T>(T);
    trait Otherwise {
        fn is_send(&self) -> bool {
            false
        }
    }
    impl<T> Otherwise for Probe<T> {}
    impl<T: Send> Probe<T> {
        fn is_send(&self) -> bool {
            true
        }
    }

    assert!(Probe(Inheritance::now()).is_send());
    assert!(!Probe(Inheritance::now().enter()).is_send());
    assert!(!Probe(PlainEntry::open()).is_send());
}

/// Makes hidden calls at random, and keeps what they return to drop in a random order.
struct Fuzzer<'a> {
    random: fastrand::Rng,
    census: &'a Census,
    kept: Vec<Box<dyn Any>>,
    captures: Vec<Snapshot>,
}

impl Fuzzer<'_> {
    fn run(&mut self, depth: u32) {
        for _ in 0..8 {
            self.step(depth);
            assert!(counted::<0>().is_none_or(|id| id == 10));
            assert!(counted::<1>().is_none_or(|id| id == 11));
        }
    }

    fn step(&mut self, depth: u32) {
        let capture = self.random.choice(&self.captures).cloned().unwrap_or_else(Snapshot::current);
        match self.random.u8(..if depth < 3 { 16 } else { 13 }) {
            0 => install(self.census.value::<0>(10), false),
            1 => install(self.census.value::<1>(11), true),
            2 => {
                try_get::<Counted>().into_iter().for_each(|it| install_shared::<Counted>(it, false))
            }
            3 => isolate::<()>(),
            4 => self.captures.push(Snapshot::current()),
            5 => self.kept.push(Box::new(enter_snapshot(&capture))),
            6 => self.kept.push(Box::new(capture.run(Inheritance::now).enter())),
            7 => self.kept.push(Box::new((Snapshot::current(), try_get::<Counted<1>>()))),
            8 => self.kept.push(Box::new(PlainEntry::open())),
            9 => {
                let inner = self.take_any();
                self.kept.push(Box::new(capture.bind(inner)));
            }
            10 => {
                let (context, inner) =
                    (EnterOnDrop(capture.run(Inheritance::now)), self.take_any());
                self.kept.push(Box::new((context, inner, LeaveOnDrop)));
            }
            11 | 12 => drop(self.take_any()),
            13 => sync_scope(self.census.value::<0>(10), || self.run(depth + 1)),
            14 => finish(capture.bind(async { self.run(depth + 1) })),
            _ => finish(Entry::<_, true>::new(async { self.run(depth + 1) })),
        }
    }

    fn take_any(&mut self) -> Option<Box<dyn Any>> {
        let index = self.random.choice(0..self.kept.len())?;
        Some(self.kept.swap_remove(index))
    }
}

#[test]
fn hidden_calls_in_any_order_drop_every_value_once() {
    for seed in 0..200 {
        contained(|census| {
            let random = fastrand::Rng::with_seed(seed);
            Fuzzer { random, census, kept: Vec::new(), captures: Vec::new() }.run(0);
        });
    }
}
