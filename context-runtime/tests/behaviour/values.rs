//! Values of unusual size, alignment and number.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use context_runtime::{sync_scope, try_get, Snapshot};

use crate::support::*;

/// Contexts that give a new value no table, a parent, and a table of its own.
fn each_layout<T: Send + Sync + 'static>(make: fn() -> T, check: fn(&T)) {
    for base in [Snapshot::empty(), only_tenant(1), only_tenant(1).with(make())] {
        let context = base.with(make());
        let inherited = context.with(User("ada")).get::<T>().unwrap();
        let own = context.run(try_get::<T>).unwrap();
        assert_eq!(context.run(tenant), base.run(tenant));
        drop((base, context));
        check(&own);
        check(&inherited);
    }
}

#[test]
fn an_over_aligned_value_is_aligned() {
    #[repr(align(4096))]
    struct Page([u8; 5000]);

    each_layout(
        || Page([7; 5000]),
        |page| assert_eq!((std::ptr::from_ref(page).addr() % 4096, page.0), (0, [7; 5000])),
    );
}

#[test]
fn a_zero_sized_value_is_aligned_and_dropped_once() {
    static ALIVE: AtomicUsize = AtomicUsize::new(0);

    #[repr(align(256))]
    struct Marker;
    impl Drop for Marker {
        fn drop(&mut self) {
            ALIVE.fetch_sub(1, SeqCst);
        }
    }

    each_layout(
        || (ALIVE.fetch_add(1, SeqCst), Marker).1,
        |marker| assert_eq!(std::hint::black_box(std::ptr::from_ref(marker)).addr() % 256, 0),
    );
    assert_eq!(ALIVE.load(SeqCst), 0);
}

#[test]
fn a_value_of_odd_size_is_intact() {
    each_layout(|| [1_u8, 2, 3], |bytes| assert_eq!(*bytes, [1, 2, 3]));
}

#[test]
fn forty_types_are_each_found_shadowed_and_removed() {
    macro_rules! check {
        ($($index:literal)*) => {{
            let census = Census::default();
            let mut context = Snapshot::empty();
            $(
                assert_eq!(context.run(counted::<$index>), None);
                context = context.with(census.value::<$index>($index));
            )*
            $(
                assert_eq!(context.run(counted::<$index>), Some($index));
                context = context.with(census.value::<$index>($index + 100));
                assert_eq!(census.alive(), 40);
            )*
            $(
                assert_eq!(context.run(counted::<$index>), Some($index + 100));
                context = context.without::<Counted<$index>>();
                assert_eq!((context.run(counted::<$index>), census.alive()), (None, 39 - $index));
            )*
        }};
    }

    check!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19
        20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39);
}

#[test]
fn types_that_differ_only_in_lifetimes_are_different_keys() {
    let any_lifetime: fn(&str) -> usize = str::len;
    sync_scope(any_lifetime, || {
        assert!(try_get::<fn(&'static str) -> usize>().is_none());
        assert_eq!(try_get::<fn(&str) -> usize>().unwrap()("four"), 4);
    });
}

#[test]
fn public_types_have_their_auto_traits_and_print_no_values() {
    use std::future::{ready, Ready};
    use std::panic::{RefUnwindSafe, UnwindSafe};

    use context_runtime::{scope, Bound, Envelope, Ref, Scope, Snapshot};

    fn text<T>(value: T) -> String
    where
        T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + std::fmt::Debug + 'static,
    {
        format!("{value:?}")
    }

    let snapshot = Snapshot::empty().with("secret");
    assert_eq!(text::<Ref<&str>>(snapshot.get().unwrap()), r#""secret""#);
    assert_eq!(text::<Bound<u8>>(snapshot.bind(1)), "Bound { .. }");
    assert_eq!(text::<Scope<Ready<u8>>>(scope("secret", ready(1))), "Scope { .. }");
    assert!(!text::<Envelope<u8>>(snapshot.run(|| Envelope::new(1))).contains("secret"));
    assert_eq!(text(snapshot), r#"Snapshot(["&str"])"#);
}
