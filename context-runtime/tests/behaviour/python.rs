//! What CPython's tests expect of `contextvars`.

use std::thread;
use std::time::Duration;

use context_runtime::{
    context, entry_context, scope, set_default, sync_scope, try_get, with_context, Snapshot,
};
use tokio::sync::oneshot;

use crate::support::*;

#[with_context(check = runtime)]
fn strict_tenant(#[context] tenant: &Tenant) -> u32 {
    tenant.0
}

#[test]
fn running_in_a_snapshot_passes_arguments_and_result_through() {
    let (name, mut log) = (String::from("ada"), Vec::new());
    let result = only_tenant(1).run(|| {
        log.push(tenant());
        name + "!"
    });
    assert_eq!((result.as_str(), log), ("ada!", vec![Some(1)]));
}

#[test]
fn a_panic_escapes_a_snapshot_and_a_value_set_inside_does_not() {
    let snapshot = Snapshot::empty();
    assert_eq!(panic_message(|| snapshot.run(|| call_as(1, || fail("no")))), "no");
    assert_eq!((tenant(), snapshot.run(tenant)), (None, None));
}

#[test]
fn an_empty_snapshot_hides_a_filled_context_until_it_ends() {
    assert_eq!(call_as(1, || [Snapshot::empty().run(tenant), tenant()]), [None, Some(1)]);
}

#[test]
fn a_snapshot_from_a_finished_run_still_holds_the_value() {
    let copy = Snapshot::empty().run(|| call_as(1, Snapshot::current));
    assert_eq!(copy.get::<Tenant>().as_deref(), Some(&Tenant(1)));
}

#[test]
fn a_default_is_read_but_is_not_part_of_a_snapshot() {
    struct Precision(u8);
    let read = || {
        let in_snapshot = Snapshot::current().get::<Precision>().map(|precision| precision.0);
        (try_get::<Precision>().unwrap().0, in_snapshot)
    };

    assert!(set_default(Precision(28)).is_ok());
    assert_eq!(read(), (28, None));
    assert_eq!(sync_scope(Precision(4), read), (4, Some(4)));
}

#[test]
fn an_unset_type_fails_the_strict_read_and_not_the_optional_one() {
    #[with_context]
    fn tenant_or_zero(#[context] tenant: Option<&Tenant>) -> u32 {
        tenant.map_or(0, |tenant| tenant.0)
    }

    assert!(panic_message(strict_tenant).starts_with("missing context"));
    assert_eq!((tenant_or_zero(), call_as(1, tenant_or_zero)), (0, 1));
}

#[test]
fn a_copy_keeps_a_value_that_the_original_then_loses() {
    let (earlier, later) = call_as(1, || {
        (Snapshot::current(), Snapshot::current().without::<Tenant>().run(Snapshot::current))
    });
    assert_eq!((earlier.run(tenant), later.run(tenant)), (Some(1), None));
}

#[test]
fn rebinding_on_either_side_of_a_copy_leaves_the_other() {
    let original = only_tenant(1).with(User("ada"));
    let copy = original.clone().with(Tenant(2));
    let changed = original.with(User("bob"));
    assert_eq!(
        [original, copy, changed].map(|side| side.run(|| (tenant().unwrap(), user().unwrap()))),
        [(1, "ada"), (2, "ada"), (1, "bob")]
    );
}

#[test]
fn threads_that_keep_rebinding_each_read_their_own() {
    let rebind = |id| {
        let seen = call_as(id, || {
            thread::sleep(Duration::from_micros(100));
            tenant()
        });
        assert_eq!(seen, Some(id));
    };
    let threads: Vec<_> =
        (0..10).map(|n| thread::spawn(move || (n * 20..n * 20 + 20).for_each(rebind))).collect();
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

#[test]
fn a_thread_inherits_only_from_annotated_code() {
    #[entry_context(init = Tenant(1))]
    fn annotated() -> [Option<u32>; 2] {
        let unbound = thread::spawn(
            #[unbound]
            || try_get::<Tenant>().map(|tenant| tenant.0),
        );
        [thread::spawn(tenant).join().unwrap(), unbound.join().unwrap()]
    }

    assert_eq!(annotated(), [Some(1), None]);
    assert_eq!(call_as(1, || thread::spawn(tenant).join().unwrap()), None);
}

#[test]
fn a_thread_given_a_snapshot_sees_exactly_that() {
    #[entry_context(init = Tenant(1), init = User("ada"))]
    fn start(given: Snapshot) -> (Option<u32>, Option<&'static str>) {
        thread::spawn(move || given.run(|| (tenant(), user()))).join().unwrap()
    }

    assert_eq!(start(only_tenant(2)), (Some(2), None));
    assert_eq!(start(Snapshot::empty()), (None, None));
}

#[test]
fn after_a_scope_the_default_returns_or_the_failure_names_the_type() {
    struct Rounding(&'static str);
    let rounding = || try_get::<Rounding>().unwrap().0;

    assert!(set_default(Rounding("even")).is_ok());
    assert_eq!([sync_scope(Rounding("up"), rounding), rounding()], ["up", "even"]);
    assert_eq!(call_as(1, strict_tenant), 1);
    assert!(panic_message(strict_tenant).contains("`behaviour::support::Tenant` in"));
}

#[test]
fn an_error_leaves_an_entry_unchanged() {
    #[entry_context(init = Tenant(id.parse()?))]
    fn request(id: &str, count: &str) -> Result<u32, std::num::ParseIntError> {
        Ok(context!(Tenant).0 * count.parse::<u32>()?)
    }

    assert_eq!(request("2", "3"), Ok(6));
    assert_eq!(request("", "3"), "".parse());
    assert_eq!(request("2", "x"), "x".parse());
    assert_eq!(tenant(), None);
}

#[tokio::test]
async fn rebinding_in_a_completion_callback_leaves_the_waiting_task() {
    #[entry_context(init = Tenant(1))]
    async fn request() -> [Option<u32>; 2] {
        let (done, waiting) = oneshot::channel();
        tokio::spawn(async { sync_scope(Tenant(2), || done.send(tenant())) });
        [waiting.await.unwrap(), tenant()]
    }

    assert_eq!(request().await, [Some(2), Some(1)]);
}

#[tokio::test]
async fn a_hundred_tasks_rebind_and_the_outside_keeps_the_default() {
    struct Step(u32);
    async fn rebind(task: u32) {
        for step in task * 3..task * 3 + 3 {
            let seen = scope(Step(step), async {
                sleep().await;
                try_get::<Step>().unwrap().0
            });
            assert_eq!(seen.await, step);
        }
    }

    assert!(set_default(Step(0)).is_ok());
    for task in (1..=100).map(|task| tokio::spawn(rebind(task))).collect::<Vec<_>>() {
        task.await.unwrap();
        assert_eq!(try_get::<Step>().unwrap().0, 0);
    }
}
