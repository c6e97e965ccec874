//! A task takes nothing from a scope that happens to drive its executor.

use context_runtime::{entry_context, scope, with_context};
use futures::FutureExt;
use futures::executor::LocalPool;
use futures::task::LocalSpawnExt;
use tokio::runtime::Runtime;
use tokio::task::LocalSet;

use crate::support::*;

#[test]
#[entry_context(init = Tenant(1))]
fn an_entry_that_blocks_on_a_runtime_gives_its_tasks_nothing() {
    #[entry_context(init = Tenant(2), init = Admin)]
    fn drive(runtime: &Runtime) {
        runtime.block_on(async {
            while runtime.metrics().num_alive_tasks() > 0 {
                tokio::task::yield_now().await;
            }
        });
    }
    #[with_context(Tenant)]
    async fn both() -> (u32, bool) {
        (query().await, is_admin())
    }

    let runtime = one_thread_runtime();
    let _inside = runtime.enter();
    let tasks = [runtime.spawn(both()), runtime.spawn(both().boxed()), tokio::spawn(both())];
    drive(&runtime);
    assert_eq!(tasks.map(|task| runtime.block_on(task).unwrap()), [(1, false); 3]);
}

#[test]
#[entry_context(init = Tenant(1))]
fn nor_does_a_wrapper_that_drives_an_executor() {
    let runtime = one_thread_runtime();
    let task = runtime.spawn(query().boxed());
    assert_eq!(run_as(2, || runtime.block_on(task)).unwrap(), 1);

    let tasks = LocalSet::new();
    let task = tasks.spawn_local(query().boxed());
    assert_eq!(runtime.block_on(await_as(2, tasks.run_until(task))).unwrap(), 1);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn a_local_task_that_a_scope_spawns_and_drives_is_its_own_work() {
    #[with_context(Tenant)]
    async fn local(work: impl Future<Output = u32> + 'static) -> u32 {
        let tasks = LocalSet::new();
        let task = tasks.spawn_local(async move { work.await + 10 });
        tasks.run_until(task).await.unwrap()
    }

    assert_eq!(scope(Tenant(2), local(query())).await, 12);
}

#[test]
#[entry_context(init = Tenant(1))]
fn on_another_executor_a_task_takes_nothing_from_the_scope_that_was_driving_it() {
    let mut executor = LocalPool::new();
    let spawner = executor.spawner();
    let request = await_as(2, async { spawner.spawn_local_with_handle(query()).unwrap().await });
    assert_eq!(executor.run_until(request), 2);
}

#[test]
fn an_entry_in_another_task_starts_from_nothing() {
    #[entry_context(init = Tenant(2))]
    fn guest() -> bool {
        is_admin()
    }

    let runtime = one_thread_runtime();
    let tasks = [
        runtime.spawn(async { guest() }),
        runtime.spawn(await_as(2, async { is_admin() })),
        runtime.spawn(scope(Tenant(2), async { is_admin() })),
    ];
    let seen = runtime.block_on(scope(Admin, futures::future::join_all(tasks)));
    assert!(seen.into_iter().all(|is_admin| !is_admin.unwrap()));
}
