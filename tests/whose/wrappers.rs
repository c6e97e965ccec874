//! A function of the user's that opens a scope around its argument wins, whatever it is called.

use std::sync::mpsc::{Sender, channel};
use std::thread;

use context_runtime::{ContextExt, detached, entry_context, scope, sync_scope, with_context};
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::BoxFuture;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[entry_context(init = Tenant(1))]
async fn however_it_runs_the_work() {
    #[entry_context(init = Tenant(id))]
    async fn blocking_as(id: u32, job: impl FnOnce() -> u32 + Send + 'static) -> u32 {
        tokio::task::spawn_blocking(job).await.unwrap()
    }

    assert_eq!([await_as(2, query()).await, task_as(3, query()).await], [2, 3]);
    assert_eq!(task_as(4, scope('s', query())).await, 4);
    assert_eq!(task_as(5, await_as(6, query())).await, 6);
    assert_eq!(blocking_as(7, tenant).await, 7);
    assert_eq!(task_as(8, query().in_current_context()).await, 1);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn even_if_its_name_starts_with_spawn() {
    async fn spawn_scoped(id: u32, work: impl Future<Output = u32> + Send + 'static) -> u32 {
        tokio::spawn(scope(Tenant(id), work)).await.unwrap()
    }
    fn spawn_blocking_on(id: u32, work: impl Future<Output = u32> + Send) -> u32 {
        elsewhere(|| sync_scope(Tenant(id), || block_on(work)))
    }
    fn spawn_job(id: u32, job: impl FnOnce() -> u32 + Send) -> u32 {
        elsewhere(|| sync_scope(Tenant(id), job))
    }
    fn spawn_detached(job: impl FnOnce() -> Option<u32>) -> Option<u32> {
        detached(job)
    }
    #[entry_context(init = Tenant(id))]
    fn spawn_box(id: u32, work: BoxFuture<'static, u32>) -> u32 {
        fn spawn(work: BoxFuture<'static, u32>) -> u32 {
            elsewhere(|| block_on(work))
        }
        spawn(work)
    }

    assert_eq!([spawn_scoped(2, query()).await, spawn_blocking_on(3, query())], [2, 3]);
    assert_eq!([spawn_job(4, tenant), spawn_job(5, move || tenant() + 10)], [4, 15]);
    assert_eq!((spawn_detached(peek), spawn_box(6, query().boxed())), (None, 6));
}

/// A pool of the user's own, with one thread.
struct Pool(Sender<Box<dyn FnOnce() + Send>>);

impl Pool {
    #[with_context(Tenant, check = runtime)]
    fn start(own_tenant: Option<u32>) -> Self {
        let (jobs, queue) = channel::<Box<dyn FnOnce() + Send>>();
        let serve = move || queue.into_iter().for_each(|job| job());
        match own_tenant {
            Some(id) => thread::spawn(move || run_as(id, serve)),
            None => thread::spawn(serve),
        };
        Self(jobs)
    }

    fn spawn(&self, job: impl FnOnce() -> u32 + Send + 'static) -> u32 {
        let (reply, answer) = channel();
        self.0.send(Box::new(move || reply.send(job()).unwrap())).unwrap();
        answer.recv().unwrap()
    }
}

#[test]
#[entry_context(init = Tenant(1))]
fn a_workers_own_scope_wins_but_not_what_the_worker_inherited() {
    let [inherited, chosen] = [None, Some(3)].map(|own| run_as(2, || Pool::start(own)));
    for _ in 0..2 {
        assert_eq!([inherited.spawn(tenant), chosen.spawn(tenant)], [1, 3]);
    }
}

#[test]
#[entry_context(init = Tenant(1))]
fn a_name_like_rayons_decides_nothing() {
    struct Bond;
    impl Bond {
        fn par_iter(self) -> Self {
            self
        }
        fn priced_for(self, id: u32, price: impl Fn() -> u32) -> u32 {
            run_as(id, price)
        }
        fn install(&self, price: fn() -> u32) -> u32 {
            run_as(3, price)
        }
        fn scope(&self, price: impl Fn(u32) -> u32 + 'static) -> u32 {
            run_as(4, || price(10))
        }
    }

    assert_eq!(Bond.par_iter().priced_for(2, || tenant() + 10), 12);
    assert_eq!([Bond.install(|| tenant() + 10), Bond.scope(|base| base + tenant())], [13, 14]);
}
