//! Work that moves to another task, thread or pool.

use std::future::Future;
use std::thread;

use context_runtime::{
    context, entry_context, in_current_context, scope, spawn, spawn_blocking, with_context,
    Snapshot,
};
use rayon::prelude::*;
use tokio::runtime::Builder;
use tokio::task::{JoinHandle, LocalSet};

use crate::support::*;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_spawned_task_inherits_however_it_is_written() {
    #[entry_context(init = Tenant(1))]
    async fn request() -> [JoinHandle<Option<u32>>; 4] {
        [
            tokio::spawn(plain_tenant()),
            tokio::spawn(carried_tenant()),
            tokio::spawn(async { plain_tenant().await }),
            tokio::spawn(async { tokio::spawn(plain_tenant()).await.unwrap() }),
        ]
    }

    for task in request().await.into_iter().chain([call_as(1, || spawn(plain_tenant()))]) {
        assert_eq!(task.await.unwrap(), Some(1));
    }
}

#[tokio::test]
async fn a_spawned_entry_adds_to_what_its_task_inherited() {
    let task = || await_as(2, async { (tenant(), user()) });
    let seen = scope(User("ada"), async { [spawn(task()).await, tokio::spawn(task()).await] });
    assert_eq!(seen.await.map(Result::unwrap), [(Some(2), Some("ada")), (Some(2), None)]);
}

#[test]
fn blocking_work_inherits_and_leaves_the_pool_thread_clean() {
    #[entry_context(init = Tenant(1))]
    async fn request() -> [Option<u32>; 2] {
        assert!(tokio::task::spawn_blocking(|| fail("in the pool")).await.is_err());
        let by_name = tokio::task::spawn_blocking(tenant).await.unwrap();
        [by_name, spawn_blocking(tenant).await.unwrap()]
    }

    let runtime = Builder::new_current_thread().max_blocking_threads(1).build().unwrap();
    assert_eq!(runtime.block_on(request()), [Some(1); 2]);
    assert_eq!(runtime.block_on(runtime.spawn_blocking(tenant)).unwrap(), None);
}

#[tokio::test]
async fn a_bound_upgrade_callback_sees_its_request_on_the_librarys_task() {
    fn on_upgrade<F: Future<Output = u32> + Send>(
        callback: impl FnOnce(u32) -> F + Send + 'static,
    ) -> JoinHandle<u32> {
        tokio::spawn(async { callback(100).await })
    }

    #[entry_context(init = Tenant(1))]
    fn request() -> JoinHandle<u32> {
        on_upgrade(in_current_context!(|socket| async move {
            sleep().await;
            socket + context!(Tenant).0
        }))
    }

    assert_eq!(request().await.unwrap(), 101);
}

#[tokio::test]
async fn a_task_takes_nothing_from_a_scope_that_drives_its_executor() {
    #[entry_context(init = Tenant(1))]
    async fn request() -> [Option<u32>; 2] {
        let tasks = LocalSet::new();
        let (plain, carried) =
            (tasks.spawn_local(plain_tenant()), tasks.spawn_local(carried_tenant()));
        scope(Tenant(2), tasks).await;
        [plain.await.unwrap(), carried.await.unwrap()]
    }

    assert_eq!(request().await, [Some(1); 2]);
}

#[tokio::test]
async fn a_job_can_inherit_some_types_or_none() {
    async fn job() -> (Option<u32>, Option<&'static str>) {
        (tenant(), user())
    }

    #[entry_context(init = Tenant(1), init = User("ada"))]
    async fn request() {
        let some = tokio::spawn(Snapshot::current().without::<User>().bind(job()));
        let none = tokio::spawn(Snapshot::empty().bind(job()));
        assert_eq!((some.await.unwrap(), none.await.unwrap()), ((Some(1), None), (None, None)));
    }

    request().await;
}

/// Joins the pool's threads, so that a memory checker finds none still running.
fn on_a_pool<R: Send>(threads: usize, work: fn() -> R) -> R {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
    builder.build_scoped(|thread| thread.run(), |pool| pool.install(work)).unwrap()
}

/// Runs other jobs of the pool in the middle of its own scope.
#[entry_context(init = Tenant(id))]
fn steal_as(id: u32) {
    rayon::yield_now();
    assert_eq!(tenant(), Some(id));
}

#[test]
fn a_stolen_job_sees_where_it_was_written() {
    #[with_context]
    fn items(#[context] _tenant: &Tenant) -> Vec<u32> {
        (100..116_u32)
            .into_par_iter()
            .map(|item| {
                steal_as(item);
                context!(Tenant).0
            })
            .collect()
    }

    #[entry_context(init = Tenant(id))]
    fn block(id: u32) -> bool {
        items() == [id; 16]
    }

    for threads in [1, 3] {
        assert!(on_a_pool(threads, || (0..8).into_par_iter().all(block)));
    }
}

#[test]
fn a_stolen_job_in_a_variable_sees_where_it_was_written() {
    #[entry_context(init = Tenant(0))]
    fn block() -> Vec<u32> {
        let each = |item| {
            steal_as(item);
            context!(Tenant).0
        };
        (1..5_u32).into_par_iter().map(each).collect()
    }

    assert_eq!(on_a_pool(1, block), [0; 4]);
}

#[test]
fn a_future_moves_between_threads_and_leaves_nothing_on_either() {
    let mut future = Box::pin(await_as(1, carried_tenant()));
    assert!(poll_once(future.as_mut()).is_pending());
    assert_eq!(tenant(), None);
    let seen = thread::spawn(move || call_as(2, || [finish(future), tenant()]));
    assert_eq!(seen.join().unwrap(), [Some(1), Some(2)]);
}
