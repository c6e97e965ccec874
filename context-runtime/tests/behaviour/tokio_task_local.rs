//! What tokio's tests expect of `task_local!`.

use context_runtime::{context, entry_context, scope, sync_scope, try_get, with_context};

use crate::support::*;

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn tasks_on_several_threads_read_their_own_values_after_sleeping() {
    async fn twice() -> [(Option<u32>, Option<&'static str>); 2] {
        let before = (tenant(), user());
        sleep().await;
        [before, (tenant(), user())]
    }

    let first = tokio::spawn(scope(Tenant(1), twice()));
    let second = tokio::spawn(scope(Tenant(2), twice()));
    let third = tokio::spawn(scope(User("ada"), twice()));
    assert_eq!(first.await.unwrap(), [(Some(1), None); 2]);
    assert_eq!(second.await.unwrap(), [(Some(2), None); 2]);
    assert_eq!(third.await.unwrap(), [(None, Some("ada")); 2]);
}

#[test]
fn a_type_can_be_read_during_a_read_of_it() {
    #[with_context(check = runtime)]
    fn both(#[context] outer: &Tenant) -> bool {
        std::ptr::eq(outer, &*context!(Tenant))
    }

    assert!(sync_scope(Tenant(1), both));
}

#[tokio::test]
async fn an_aborted_task_drops_under_its_value_and_reports_cancellation() {
    let sightings = Sightings::default();
    let task = tokio::spawn(scope(Tenant(1), hold(sightings.on_drop())));
    sleep().await;
    task.abort();
    assert!(task.await.unwrap_err().is_cancelled());
    assert_eq!(sightings.take(), [Some(1)]);
}

#[test]
fn both_owning_reads_give_the_value() {
    #[entry_context(init = Tenant(1))]
    fn read() -> [context_runtime::Ref<Tenant>; 2] {
        [context!(Tenant), try_get().unwrap()]
    }

    assert_eq!(read().map(|tenant| tenant.0), [1, 1]);
}
