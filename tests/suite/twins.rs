//! Annotated functions against the same functions with no attribute. Each edition runs this file.
#![deny(warnings)]

use std::cell::RefCell;
use std::future::Future;
use std::sync::Mutex;

use context_runtime::{entry_context, sync_scope};
use futures::executor::block_on;

struct Marker(Mutex<u8>);

thread_local!(static EVENTS: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) });

fn note(event: &'static str) {
    EVENTS.with(|events| events.borrow_mut().push(event));
}

struct Noisy(&'static str);

impl Noisy {
    fn len(&self) -> usize {
        self.0.len()
    }
}

impl Drop for Noisy {
    fn drop(&mut self) {
        note(self.0);
    }
}

async fn pause() {}

/// Writes the items three times: plain, with context, and as entries.
macro_rules! twins {
    ($(fn $test:ident { $(#[twin] { $($item:tt)* })* $(impl Pair { $($method:tt)* })? run $run:block })*) => {$(
        #[test]
        fn $test() {
            twins!(@version plain [cfg(all())] { $({ $($item)* })* } { $($($method)*)? } $run);
            twins!(@version with [context_runtime::with_context(Marker, check = runtime)] { $({ $($item)* })* } { $($($method)*)? } $run);
            twins!(@version entry [entry_context(init = Marker(Mutex::new(1)))] { $({ $($item)* })* } { $($($method)*)? } $run);
            let expected = plain();
            assert!(!expected.0.is_empty() || !expected.1.is_empty());
            assert_eq!(with(), expected);
            assert_eq!(entry(), expected);
        }
    )*};
    (@version $name:ident [$attribute:meta] { $({ $($item:tt)* })* } { $($($method:tt)+)? } $run:block) => {
        fn $name() -> (Vec<&'static str>, String) {
            $(#[$attribute] $($item)*)*
            $(
                struct Pair { used: Noisy, _unused: Noisy }
                impl Pair { #[$attribute] $($method)+ }
            )?
            let result = sync_scope(Marker(Mutex::new(1)), || format!("{:?}", $run));
            (EVENTS.with(RefCell::take), result)
        }
    };
}

twins! {
    fn arguments_drop_when_and_in_the_order_they_did {
        #[twin] {
            async fn f(_: Noisy, _permit: Noisy, (_left, _): (Noisy, Noisy), mut used: Noisy, &_copied: &u8) -> usize {
                let _local = Noisy("local");
                pause().await;
                used.0 = "changed";
                Noisy("temporary").len() + used.len()
            }
        }
        run {
            let call = || f(Noisy("ignored"), Noisy("permit"), (Noisy("left"), Noisy("right")), Noisy("used"), &1);
            let (polled, unpolled) = (call(), call());
            note("made");
            drop(unpolled);
            note("dropped");
            block_on(polled)
        }
    }

    fn handed_work_drops_in_its_turn {
        #[twin] {
            fn plain(_first: Noisy, called: impl Fn() -> usize, (_, _pair): (Noisy, Noisy), boxed: Box<dyn Fn() -> usize>, _last: Noisy) -> usize {
                let _local = Noisy("local");
                let passed: &dyn Fn() -> usize = &*boxed;
                called() + passed()
            }
        }
        #[twin] {
            async fn later(_first: Noisy, future: impl Future, called: impl Fn() -> usize, _last: Noisy) -> usize {
                if called() == 0 {
                    future.await;
                }
                called()
            }
        }
        run {
            let closure = |name| { let owned = Noisy(name); move || owned.len() };
            let future = || { let owned = Noisy("future"); async move { drop(owned) } };
            let call = || later(Noisy("first"), future(), closure("called"), Noisy("last"));
            drop(call());
            let pair = (Noisy("ignored"), Noisy("pair"));
            block_on(call()) + plain(Noisy("first"), closure("called"), pair, Box::new(closure("boxed")), Noisy("last"))
        }
    }

    fn a_plain_functions_temporaries_drop_as_they_did {
        #[twin] {
            fn f(_argument: Noisy) -> usize {
                let local = Noisy("local");
                let length = |extra: Noisy| Noisy("in closure").len() + extra.len() + local.len();
                length(Noisy("extra")) + Noisy("temporary").len()
            }
        }
        run { f(Noisy("argument")) }
    }

    fn a_chains_temporaries_live_to_the_end_of_the_statement {
        #[twin] {
            fn f() -> bool {
                let found = (vec![Noisy("a"), Noisy("b")].into_iter().map(|item| item.len()).any(|n| n == 1), note("same statement"));
                note("next statement");
                found.0
            }
        }
        run { f() }
    }

    fn self_is_captured_whole {
        impl Pair {
            async fn f(self, _other: Noisy) -> usize {
                note("body");
                self.used.len()
            }
        }
        run {
            let future = Pair { used: Noisy("used"), _unused: Noisy("unused") }.f(Noisy("other"));
            note("made");
            block_on(future)
        }
    }

    fn closures_capture_by_the_users_edition {
        #[twin] {
            fn f() {
                let pair = (Noisy("first"), Noisy("second"));
                {
                    let closure = move || note(pair.0.0);
                    closure();
                }
                note("closure dropped");
            }
        }
        run { f() }
    }

    fn elided_lifetimes_are_captured_in_every_edition {
        #[twin] {
            async fn f<T: ToString>(text: &str, other: (T, impl ToString)) -> &str {
                note("called");
                &text[other.0.to_string().len() + other.1.to_string().len()..]
            }
        }
        run { block_on(f("abc", (1, 2))) }
    }
}

#[test]
fn a_tail_may_borrow_from_a_context_parameter() {
    #[entry_context(init = Marker(Mutex::new(1)))]
    fn plain(#[context] marker: &Marker) -> u8 {
        *marker.0.lock().unwrap()
    }
    #[entry_context(init = Marker(Mutex::new(2)))]
    async fn suspending(#[context] marker: &Marker) -> u8 {
        *marker.0.lock().unwrap()
    }
    assert_eq!((plain(), block_on(suspending())), (1, 2));
}

#[test]
fn a_future_grows_by_a_small_constant() {
    async fn plain<T: Future>(bytes: [u8; 1024], inner: T) -> u8 {
        inner.await;
        bytes[0]
    }
    #[context_runtime::with_context(Marker, check = runtime)]
    async fn with<T: Future>(bytes: [u8; 1024], inner: T) -> u8 {
        inner.await;
        bytes[0]
    }
    #[entry_context(init = Marker(Mutex::new(1)))]
    async fn entry<T: Future>(bytes: [u8; 1024], inner: T) -> u8 {
        inner.await;
        bytes[0]
    }

    let inner = || std::future::ready([0_u64; 512]);
    let baseline = size_of_val(&plain([0; 1024], inner()));
    assert!(size_of_val(&with([0; 1024], inner())) <= baseline + 16);
    assert!(size_of_val(&entry([0; 1024], inner())) <= baseline + 40);
}
