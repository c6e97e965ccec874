//! The items behind the macros, used as no macro would. Reads may then be wrong, but memory must
//! stay sound: these tests have most to say under valgrind and AddressSanitizer.

use std::any::Any;
use std::mem::forget;
use std::pin::pin;

use context_runtime::__private::{
    install, install_shared, isolate, Capture, Carried, Entry, Held, Inheriting, Isolated,
    PlainEntry,
};
use context_runtime::{detached, scope, sync_scope, try_get, Snapshot};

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

fn capture_of(value: Counted) -> Capture {
    sync_scope(value, Capture::now)
}

#[test]
fn guards_dropped_out_of_order_free_nothing_in_use() {
    contained(|census| {
        let outer = capture_of(census.value(1)).enter();
        let mut held = Held::new();
        let first = held.optional::<Counted>().unwrap();
        let inner = capture_of(census.value(2)).enter();
        let second = try_get::<Counted>().unwrap();
        drop(outer);
        drop(inner);
        assert_eq!((*first.id, *second.id), (1, 2));
    });
}

#[test]
fn a_forgotten_guard_leaves_its_context_alive_until_the_enclosing_scope_ends() {
    contained(|census| {
        forget(capture_of(census.value(1)).enter());
        assert_eq!((counted::<0>(), census.alive()), (Some(1), 1));
    });
}

#[test]
fn a_guard_can_outlive_the_scope_that_it_was_made_in() {
    contained(|census| {
        let guard = sync_scope(census.value::<0>(1), || capture_of(census.value(2)).enter());
        assert_eq!(census.alive(), 1);
        drop(guard);
        assert_eq!(counted::<0>(), Some(1));
    });
}

#[test]
fn guards_held_across_awaits_free_nothing_in_use() {
    async fn guarded(value: Counted) -> u32 {
        let entry = pin!(PlainEntry::new(Inheriting));
        let _restored = entry.enter();
        install(value);
        let mut held = Held::new();
        let value = held.optional::<Counted>().unwrap();
        suspend().await;
        *value.id
    }

    contained(|census| {
        let mut first = Box::pin(Carried::new(guarded(census.value(1))));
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
fn an_entry_refuses_to_be_entered_twice() {
    contained(|census| {
        let mut entry = pin!(PlainEntry::new(Inheriting));
        let _restored = entry.as_mut().enter();
        install(census.value::<0>(1));
        assert_eq!(panic_message(|| entry.as_mut().enter()), "a scope is entered only once");
        assert_eq!(counted::<0>(), Some(1));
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

    assert!(Probe(Capture::now()).is_send());
    assert!(!Probe(Capture::now().enter()).is_send());
    assert!(!Probe(PlainEntry::new(Inheriting)).is_send());
}

/// Makes hidden calls at random, and keeps what they return to drop in a random order.
struct Fuzzer<'a> {
    random: fastrand::Rng,
    census: &'a Census,
    kept: Vec<Box<dyn Any>>,
    captures: Vec<Capture>,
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
        let capture = self.random.choice(&self.captures).cloned().unwrap_or_else(Capture::now);
        match self.random.u8(..if depth < 3 { 15 } else { 12 }) {
            0 => install(self.census.value::<0>(10)),
            1 => install(self.census.value::<1>(11)),
            2 => try_get::<Counted>().into_iter().for_each(install_shared::<Counted>),
            3 => isolate::<()>(),
            4 => self.captures.push(Capture::now()),
            5 => self.kept.push(Box::new(capture.enter())),
            6 => self.kept.push(Box::new(capture.enter_job())),
            7 => self.kept.push(Box::new((Snapshot::current(), try_get::<Counted<1>>()))),
            8 => {
                let mut entry = Box::pin(match self.random.bool() {
                    true => PlainEntry::new(Inheriting),
                    false => PlainEntry::new(Isolated),
                });
                self.kept.push(Box::new(entry.as_mut().enter()));
                self.kept.push(Box::new(entry));
            }
            9 => {
                let inner = self.take_any();
                self.kept.push(Box::new(Carried::under(capture, inner)));
            }
            10 | 11 => drop(self.take_any()),
            12 => sync_scope(self.census.value::<0>(10), || self.run(depth + 1)),
            13 => finish(Carried::under(capture, async { self.run(depth + 1) })),
            _ => finish(Entry::new(Isolated, async { self.run(depth + 1) })),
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
