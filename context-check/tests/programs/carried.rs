//! Each form in which the attributes carry context, with the value and without it.

use std::pin::Pin;
use std::thread::{self, spawn};

use context_check_programs::{Tenant, User, load, read, tenant};
use context_runtime::entry_context;
use futures_util::FutureExt;
use tokio::task::JoinSet;

type Reply = Pin<Box<dyn Future<Output = u8> + Send>>;

#[tokio::test]
#[entry_context(init = Tenant)]
async fn spawned_futures() {
    let mut tasks = JoinSet::new();
    tasks.spawn(load());
    tasks.spawn(load().boxed());
    assert_eq!(tasks.join_all().await, [1, 1]);
    assert_eq!(tokio::spawn(load().boxed()).await.unwrap(), 1);
}

#[tokio::test]
#[should_panic = "missing context"]
#[entry_context(init = User)] // error: Tenant
async fn a_spawned_box_without_the_value() {
    let mut tasks = JoinSet::new();
    tasks.spawn(load().boxed());
    tasks.join_all().await;
}

#[test]
#[entry_context(init = Tenant)]
fn spawned_functions() {
    assert_eq!([spawn(tenant), thread::spawn(tenant)].map(|it| it.join().unwrap()), [1, 1]);
}

#[test]
#[entry_context(init = Tenant)]
fn a_copied_closure() {
    let job = || tenant();
    let threads = [spawn(job), spawn(job), spawn(move || job() + job())];
    assert_eq!(threads.map(|it| it.join().unwrap()), [1, 1, 2]);
}

#[test]
#[should_panic]
#[entry_context(init = User)] // error: Tenant
fn a_copied_closure_without_the_value() {
    let job = || tenant();
    let _ = [spawn(job), spawn(job)].map(|it| it.join().unwrap());
}

#[tokio::test]
async fn returned_boxes() {
    #[entry_context(init = Tenant)]
    fn pinned() -> Reply {
        Box::pin(load())
    }
    #[entry_context(init = Tenant)]
    fn boxed() -> Reply {
        load().boxed()
    }
    assert_eq!([pinned().await, boxed().await], [1; 2]);
}

struct Hook(Box<dyn Fn() -> u8 + Send + Sync>);

#[test]
#[entry_context(
    init = Tenant,
    init = Hook(Box::new(|| tenant() + read::<User>())),
    init = User,
)]
fn closures_in_inits() {
    assert_eq!(context_runtime::context!(Hook).0(), 2);
}
