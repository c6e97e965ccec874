//! The remedy for each kind of program that `docs/proof.md` lists as beyond the rule.

use std::sync::OnceLock;

use context_runtime::{ContextExt, Handover, Snapshot, entry_context, in_current_context};
use futures::executor::LocalPool;
use futures::task::LocalSpawnExt;
use futures::{FutureExt, Stream, StreamExt};
use rayon::Yield;
use rayon::prelude::*;

use crate::support::*;

#[test]
fn work_that_a_scope_runs_on_other_threads_goes_through_a_handover() {
    #[entry_context(init = Tenant(1))]
    fn request() -> Vec<u32> {
        let work = || (pause(), tenant()).1;
        Snapshot::empty().with(Tenant(2)).run(|| {
            let handover = Handover::current();
            (0..50).into_par_iter().map(|_| handover.run(&work)).collect()
        })
    }

    assert_eq!(pool(4).install(request), [2; 50]);
}

#[test]
fn a_stored_callback_is_pinned() {
    #[entry_context(init = Tenant(9))]
    fn publish(subscribers: &[Job]) -> Vec<u32> {
        subscribers.iter().map(|subscriber| subscriber.0()).collect()
    }
    #[entry_context(init = Tenant(id))]
    fn subscribe_and_publish(id: u32, subscribers: &mut Vec<Job>) -> Vec<u32> {
        subscribers.push(Job(Box::new(in_current_context!(|| tenant()))));
        publish(subscribers)
    }

    let mut subscribers = Vec::new();
    subscribe_and_publish(1, &mut subscribers);
    assert_eq!(subscribe_and_publish(2, &mut subscribers), [1, 2]);
}

#[tokio::test]
#[entry_context(init = Tenant(0))]
async fn a_shared_future_or_stream_is_bound() {
    #[entry_context(init = Tenant(id))]
    async fn pull(id: u32, rows: &mut (impl Stream<Item = u32> + Unpin)) -> Option<u32> {
        rows.next().await
    }

    let mut rows = futures::stream::iter(0..8).map(|_| query()).buffered(4).in_current_context();
    let refresh = query().in_current_context().shared();
    for id in 1..6 {
        assert_eq!(pull(id, &mut rows).await, Some(0));
        assert_eq!(await_as(id, refresh.clone()).await, 0);
    }
}

#[test]
fn a_job_that_reaches_a_pool_through_a_helper_is_pinned() {
    fn submit<'a>(jobs: &rayon::Scope<'a>, job: impl FnOnce() + Send + 'a) {
        jobs.spawn(move |_| job());
    }
    #[entry_context(init = Tenant(1))]
    fn request() {
        rayon::scope(|jobs| {
            submit(jobs, in_current_context!(|| assert_eq!(tenant(), 1)));
            submit(jobs, || steal_as(2));
        });
    }

    pool(1).install(request);
}

#[test]
fn a_task_on_an_executor_other_than_tokio_is_bound() {
    #[entry_context(init = Tenant(2))]
    fn drive(executor: &mut LocalPool) {
        executor.run_until_stalled();
    }
    #[entry_context(init = Tenant(1))]
    fn request() -> u32 {
        let mut executor = LocalPool::new();
        let task = executor.spawner().spawn_local_with_handle(query().in_current_context());
        drive(&mut executor);
        executor.run_until(task.unwrap())
    }

    assert_eq!(request(), 1);
}

#[test]
fn jobs_and_tasks_from_code_without_attributes_are_pinned_or_bound() {
    #[entry_context(init = Admin)]
    fn as_admin(wait: &mut dyn FnMut()) {
        wait();
    }

    pool(1).scope(|jobs| {
        jobs.spawn(in_current_context!(|_| assert!(!is_admin())));
        jobs.spawn(|_| as_admin(&mut || assert_eq!(rayon::yield_now(), Some(Yield::Executed))));
    });

    let runtime = one_thread_runtime();
    let mut task = runtime.spawn(async { is_admin() }.in_current_context());
    as_admin(&mut || assert!(!runtime.block_on(&mut task).unwrap()));
}

#[test]
fn a_closure_that_is_cached_for_every_request_is_unbound() {
    static TABLE: OnceLock<Job> = OnceLock::new();

    #[entry_context(init = Tenant(id))]
    fn request(id: u32) -> u32 {
        let table = TABLE.get_or_init(|| {
            Job(Box::new(
                #[unbound]
                || tenant() + 10,
            ))
        });
        table.0()
    }

    assert_eq!([request(1), request(2)], [11, 12]);
}

#[test]
#[entry_context(init = Tenant(1))]
fn a_closure_in_a_scope_that_a_macro_opens_is_move() {
    macro_rules! as_tenant {
        ($id:expr, $body:expr) => {
            context_runtime::sync_scope(Tenant($id), || $body)
        };
    }

    let base = 10;
    assert_eq!(as_tenant!(2, elsewhere(move || tenant() + base)), 12);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn work_for_an_isolate_entry_is_made_inside_the_wrapper() {
    #[entry_context(isolate, init = Admin)]
    async fn background(work: impl Future<Output = u32>) -> u32 {
        work.await
    }

    assert_eq!(await_as(2, async { background(query()).await }).await, 2);
}

#[test]
fn a_wrapper_with_one_of_rayons_names_that_runs_its_closure_later_is_an_entry() {
    #[entry_context(init = Tenant(2))]
    async fn broadcast(work: impl FnOnce() -> u32) -> u32 {
        work()
    }
    #[entry_context(init = Tenant(1))]
    fn request() -> u32 {
        futures::executor::block_on(broadcast(|| tenant() + 10))
    }

    assert_eq!(pool(1).install(request), 12);
}
