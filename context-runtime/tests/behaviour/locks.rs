//! Locks of an owned value that must fail, and those that only look as if they should.

use std::time::Duration;

use context_runtime::{
    context, entry_context, scope_owned, sync_scope, sync_scope_owned, try_get, Envelope, Gone,
    Owned, Ref,
};

use crate::support::*;

type Rows = Vec<&'static str>;

/// Longer than a lock takes to decide that it waits for its own caller.
const SLOW: Duration = Duration::from_millis(600);

fn rows() -> Ref<Owned<Rows>> {
    try_get().unwrap()
}

async fn insert(row: &'static str) -> Result<(), Gone> {
    rows().lock().await?.push(row);
    Ok(())
}

fn assert_blames_a_caller(result: Result<(), Gone>, line: u32) {
    let error = result.unwrap_err().to_string();
    assert!(
        error.contains("a caller holds") && error.contains(&format!("locks.rs:{line}:")),
        "{error}"
    );
}

#[tokio::test]
async fn a_lock_below_its_own_guard_names_the_guard() {
    async fn nested() {
        let (_guard, line) = (rows().lock().await.unwrap(), line!());
        assert_blames_a_caller(insert("audit").await, line);
    }

    #[entry_context(own: Rows = Vec::new())]
    async fn entry() {
        nested().await;
    }

    tokio::join!(entry(), scope_owned(Rows::new(), nested()));
}

#[test]
fn a_blocking_lock_does_not_wait_for_its_own_thread() {
    sync_scope_owned(Rows::new(), || {
        let (_guard, line) = (rows().blocking_lock().unwrap(), line!());
        assert_blames_a_caller(rows().blocking_lock().map(drop), line);
    });
}

#[tokio::test]
#[entry_context(own: Rows = Vec::new())]
async fn siblings_take_turns_however_slow_one_is() {
    let slow = async {
        let mut rows = rows().lock().await.unwrap();
        tokio::time::sleep(SLOW).await;
        rows.push("slow");
    };
    let (_, second, third) = tokio::join!(slow, insert("quick"), insert("quick"));
    assert_eq!((second, third), (Ok(()), Ok(())));
    assert_eq!(context!(Owned<Rows>).take().await.unwrap(), ["slow", "quick", "quick"]);
}

#[tokio::test]
#[entry_context(own: Rows = Vec::new())]
async fn a_guard_that_was_moved_to_another_task_is_waited_for() {
    let mut guard = rows().lock().await.unwrap();
    tokio::spawn(async move {
        guard.push("moved");
        tokio::time::sleep(SLOW).await;
    });
    assert_eq!(*rows().lock().await.unwrap(), ["moved"]);
}

#[test]
fn a_panic_with_the_guard_out_poisons_the_value() {
    sync_scope_owned(Rows::new(), || {
        panic_message(|| fail("with no guard"));
        let line = line!() + 2;
        panic_message(|| {
            let _guard = rows().blocking_lock().unwrap();
            fail("half-way");
        });
        let error = rows().blocking_take().unwrap_err().to_string();
        assert!(
            error.contains("poisoned") && error.contains(&format!("locks.rs:{line}:")),
            "{error}"
        );
    });
}

#[test]
fn a_tie_refuses_another_value_and_allows_the_same_one_again() {
    #[entry_context(init = tenant)]
    fn lock_as(tenant: Ref<Tenant>) -> bool {
        rows().blocking_lock().is_ok()
    }

    sync_scope(Tenant(1), || {
        sync_scope_owned(Rows::new(), || {
            rows().tie_to::<Tenant>();
            let first = try_get::<Tenant>().unwrap();
            sync_scope(Tenant(2), || {
                assert!(rows().blocking_lock().is_err());
                assert!(lock_as(first));
            });
        });
    });
}

#[test]
fn an_envelope_leaves_every_owned_value_behind() {
    let job = sync_scope_owned(1_u8, || {
        sync_scope_owned(Rows::new(), || sync_scope(Tenant(1), || Envelope::new(())))
    });
    job.open(|()| {
        assert!(try_get::<Owned<u8>>().is_none() && try_get::<Owned<Rows>>().is_none());
        assert_eq!(tenant(), Some(1));
    });
}

#[test]
fn an_after_commit_step_is_refused_where_nothing_commits() {
    let error = sync_scope_owned(Rows::new(), || rows().after_commit(async {})).unwrap_err();
    assert!(error.to_string().contains("nothing commits it"), "{error}");
}
