//! An entry wins over the futures and closures that it is handed, wherever it runs them.

use context_runtime::{ContextExt, entry_context, scope, sync_scope, with_context};
use futures::FutureExt;
use futures::future::{BoxFuture, LocalBoxFuture, join};
use rayon::prelude::*;
use tokio::task::LocalSet;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[entry_context(init = Tenant(1))]
async fn in_a_task() {
    async fn unannotated() -> Option<u32> {
        peek()
    }

    assert_eq!(task_as(2, query()).await, 2);
    assert_eq!(task_as(3, async { query().await }).await, 3);
    assert_eq!(task_as(4, query().boxed()).await, 4);
    assert_eq!(task_as(5, join(query(), query())).await, (5, 5));
    assert_eq!(task_as(6, unannotated()).await, Some(6));
    assert_eq!(query().await, 1);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn on_the_blocking_pool_and_in_a_local_task() {
    #[entry_context(init = Tenant(2))]
    async fn blocking(work: impl FnOnce() -> u32 + Send + 'static) -> u32 {
        tokio::task::spawn_blocking(work).await.unwrap()
    }
    #[entry_context(init = Tenant(3))]
    async fn local(work: LocalBoxFuture<'static, u32>) -> u32 {
        let tasks = LocalSet::new();
        let task = tasks.spawn_local(work);
        tasks.run_until(task).await.unwrap()
    }

    assert_eq!(blocking(|| tenant() + 10).await, 12);
    assert_eq!(local(query().boxed_local()).await, 3);
}

#[test]
fn on_every_thread_of_a_pool() {
    #[entry_context(init = Tenant(2))]
    fn many(work: impl Fn() -> u32 + Sync) -> Vec<u32> {
        (0..100).into_par_iter().map(|_| work()).collect()
    }
    #[entry_context(init = Tenant(1))]
    fn request() -> Vec<u32> {
        many(|| {
            pause();
            tenant()
        })
    }

    assert_eq!(pool(4).install(request), [2; 100]);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn as_an_async_trait_method() {
    #[async_trait::async_trait]
    trait Runner {
        async fn boxed(&self, work: BoxFuture<'static, u32>) -> u32;
        async fn generic<F: FnOnce() -> u32 + Send + 'static>(&self, work: F) -> u32;
        async fn borrowed(&self, work: &(dyn Fn() -> u32 + Sync)) -> u32;
    }
    #[async_trait::async_trait]
    impl Runner for u32 {
        #[entry_context(init = Tenant(*self))]
        async fn boxed(&self, work: BoxFuture<'static, u32>) -> u32 {
            tokio::spawn(work).await.unwrap()
        }
        #[entry_context(init = Tenant(*self))]
        async fn generic<F: FnOnce() -> u32 + Send + 'static>(&self, work: F) -> u32 {
            elsewhere(work)
        }
        #[entry_context(init = Tenant(*self))]
        async fn borrowed(&self, work: &(dyn Fn() -> u32 + Sync)) -> u32 {
            elsewhere(work)
        }
    }

    assert_eq!(2.boxed(query().boxed()).await, 2);
    assert_eq!(3.generic(|| tenant() + 10).await, 13);
    assert_eq!(4.borrowed(&|| tenant() + 10).await, 14);
}

#[tokio::test(flavor = "multi_thread")]
#[entry_context(init = Tenant(1))]
async fn the_innermost_of_several_wrappers_wins() {
    #[entry_context(init = Admin)]
    async fn relay<F>(work: F) -> (u32, bool)
    where
        F: Future<Output = (u32, bool)> + Send + 'static,
    {
        task_as(3, work).await
    }
    #[entry_context(init = Tenant(2))]
    async fn rescope(work: impl Future<Output = u32> + Send + 'static) -> u32 {
        tokio::spawn(async move { scope(Tenant(4), work).await }).await.unwrap()
    }

    assert_eq!(relay(async { (query().await, is_admin()) }).await, (3, true));
    assert_eq!(rescope(query()).await, 4);
    assert_eq!(task_as(2, await_as(5, query())).await, 5);
}

#[tokio::test(flavor = "multi_thread")]
#[entry_context(init = Tenant(1))]
async fn a_handed_entry_or_scope_adds_to_the_wrappers_values() {
    #[with_context(Tenant)]
    #[entry_context(init = Admin)]
    async fn as_admin() -> u32 {
        query().await
    }

    assert_eq!(task_as(2, as_admin()).await, 2);
    assert_eq!(task_as(2, scope(Admin, query())).await, 2);
}

#[tokio::test(flavor = "multi_thread")]
#[entry_context(init = Tenant(1))]
async fn work_that_was_made_further_out_or_some_spawns_ago() {
    #[with_context(Tenant)]
    async fn relay(work: impl Future<Output = u32> + Send + 'static) -> u32 {
        tokio::spawn(await_as(2, work)).await.unwrap()
    }

    assert_eq!(scope(Admin, relay(query())).await, 2);
    assert_eq!(scope(Admin, relay(scope('s', query()))).await, 2);

    let work = query();
    assert_eq!(sync_scope(Admin, || task_as(3, work)).await, 3);

    let work = query();
    let task = tokio::spawn(async { tokio::spawn(async { await_as(4, work).await }).await });
    assert_eq!(task.await.unwrap().unwrap(), 4);
}

#[test]
fn work_that_is_passed_down_two_hundred_entries() {
    #[entry_context(init = Tenant(level))]
    fn down(level: u32, made_at: u32, work: Option<&dyn Fn() -> u32>) -> u32 {
        let own = || tenant() + 1000;
        let work = if level == made_at { Some(&own as &dyn Fn() -> u32) } else { work };
        if level < 200 { down(level + 1, made_at, work) } else { work.unwrap()() }
    }

    assert_eq!([1, 100, 199].map(|made_at| down(1, made_at, None)), [1200; 3]);
}

#[test]
#[entry_context(init = Tenant(1))]
fn a_callback_that_wraps_a_call_of_itself() {
    type Visitor<'a> = &'a dyn Fn(u32, &dyn Fn() -> u32) -> u32;
    fn visit(depth: u32, visitor: Visitor) -> u32 {
        visitor(depth, &|| visit(depth + 1, visitor))
    }

    assert_eq!(visit(0, &|depth, below| if depth == 0 { run_as(2, below) } else { tenant() }), 2);
}

#[tokio::test(flavor = "multi_thread")]
#[entry_context(init = Tenant(1))]
async fn whatever_the_entry_is_called() {
    struct As(u32);
    impl As {
        #[entry_context(init = Tenant(self.0))]
        async fn spawn(&self, work: impl Future<Output = u32> + Send + 'static) -> u32 {
            tokio::spawn(work).await.unwrap()
        }
        #[entry_context(init = Tenant(self.0))]
        async fn spawn_blocking(&self, work: impl FnOnce() -> u32 + Send + 'static) -> u32 {
            tokio::task::spawn_blocking(work).await.unwrap()
        }
        #[entry_context(init = Tenant(self.0))]
        fn par_run(&self, work: impl FnOnce() -> u32 + Send) -> u32 {
            elsewhere(work)
        }
    }

    assert_eq!(As(2).spawn(query()).await, 2);
    assert_eq!(As(3).spawn(async { query().await }).await, 3);
    assert_eq!(As(4).spawn_blocking(|| tenant() + 10).await, 14);
    let job = || tenant() + 10;
    assert_eq!(As(5).spawn_blocking(job).await, 15);
    assert_eq!(As(6).par_run(|| tenant() + 10), 16);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn but_not_over_work_that_is_bound_or_another_requests() {
    assert_eq!(task_as(2, query().in_current_context()).await, 1);
    assert_eq!(task_as(2, run_as(3, query)).await, 3);
}

#[test]
#[entry_context(init = Tenant(1))]
fn a_handed_future_drops_under_the_entry() {
    struct Reports(std::sync::mpsc::Sender<Option<u32>>);
    impl Drop for Reports {
        fn drop(&mut self) {
            self.0.send(peek()).unwrap();
        }
    }
    #[entry_context(init = Tenant(2))]
    fn discard(generic: impl Future + Send, boxed: BoxFuture<'static, ()>) {
        elsewhere(
            #[unbound]
            move || drop((generic, boxed)),
        );
    }

    let (sender, seen) = std::sync::mpsc::channel();
    let (first, second) = (Reports(sender.clone()), Reports(sender));
    discard(async move { drop(first) }, async move { drop(second) }.boxed());
    assert_eq!(seen.iter().collect::<Vec<_>>(), [Some(2); 2]);
}
