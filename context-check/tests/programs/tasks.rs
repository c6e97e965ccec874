//! What starts with no context, and what hands it over.

use std::thread;

use context_check_programs::{Tenant, load, tenant};
use context_runtime::{ContextExt, entry_context, in_current_context, scope, sync_scope};
use rayon::prelude::*;
use tokio::task::{JoinSet, LocalSet};

#[tokio::test]
#[should_panic = "missing context"]
async fn a_task() {
    async fn middle() -> u8 {
        tokio::spawn(load()).await.unwrap() // error: Tenant
    }
    scope(Tenant, middle()).await;
}

#[tokio::test]
#[should_panic = "missing context"]
async fn a_blocking_task() {
    async fn middle() -> u8 {
        tokio::task::spawn_blocking(tenant).await.unwrap() // error: Tenant
    }
    scope(Tenant, middle()).await;
}

#[tokio::test]
#[should_panic = "missing context"]
async fn a_task_in_a_set() {
    async fn middle() {
        let mut tasks = JoinSet::new();
        tasks.spawn(load()); // error: Tenant
        tasks.join_all().await;
    }
    scope(Tenant, middle()).await;
}

#[tokio::test]
#[should_panic = "missing context"]
async fn a_local_task() {
    async fn middle() -> u8 {
        tokio::task::spawn_local(load()).await.unwrap() // error: Tenant
    }
    LocalSet::new().run_until(scope(Tenant, middle())).await;
}

#[test]
#[should_panic]
fn a_scoped_thread() {
    fn middle() {
        thread::scope(|threads| {
            threads.spawn(tenant); // error: Tenant
        });
    }
    sync_scope(Tenant, middle);
}

#[test]
#[should_panic = "missing context"]
fn a_parallel_iterator() {
    fn middle() -> u8 {
        (0..2).into_par_iter().map(|_| tenant()).sum() // error: Tenant
    }
    sync_scope(Tenant, middle);
}

#[test]
#[should_panic = "missing context"]
fn a_task_on_smol() {
    fn middle() -> u8 {
        smol::block_on(smol::spawn(load())) // error: Tenant
    }
    sync_scope(Tenant, middle);
}

#[tokio::test]
async fn each_way_to_hand_it_over() {
    async fn middle() -> [u8; 5] {
        [
            context_runtime::spawn(load()).await.unwrap(),
            context_runtime::spawn_blocking(tenant).await.unwrap(),
            tokio::spawn(load().in_current_context()).await.unwrap(),
            thread::spawn(in_current_context!(move || tenant())).join().unwrap(),
            (0..1).into_par_iter().map(in_current_context!(|_| tenant())).sum(),
        ]
    }
    assert_eq!(scope(Tenant, middle()).await, [1; 5]);
}

#[tokio::test]
#[entry_context(init = Tenant)]
async fn annotated_code_hands_it_over_by_itself() {
    let task = tokio::spawn(load()).await.unwrap();
    let thread = thread::spawn(tenant).join().unwrap();
    let jobs: u8 = (0..2).into_par_iter().map(|_| tenant()).sum();
    let (left, right) = rayon::join(|| tenant() + 1, || tenant() + 1);
    assert_eq!([task, thread, jobs, left, right], [1, 1, 2, 2, 2]);
}

#[test]
fn block_on_runs_in_its_caller() {
    fn middle() -> u8 {
        tokio::runtime::Runtime::new().unwrap().block_on(load()) + smol::block_on(load())
    }
    assert_eq!(sync_scope(Tenant, middle), 2);
}

#[tokio::test]
#[should_panic = "missing context"]
async fn a_task_inherits_from_one_that_has_nothing() {
    async fn second() -> u8 {
        context_runtime::spawn(load()).await.unwrap()
    }
    async fn first() -> u8 {
        tokio::spawn(second()).await.unwrap() // error: Tenant
    }
    scope(Tenant, first()).await;
}

#[tokio::test]
async fn a_runtimes_own_hooks_are_not_the_users_callbacks() {
    let hook: Box<dyn Fn() + Send + Sync> = Box::new(|| assert_eq!(tenant(), 1));
    sync_scope(Tenant, hook);
    tokio::task::spawn_blocking(|| ()).await.unwrap();
}
