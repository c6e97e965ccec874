//! Futures and closures remember where they were made.

use std::sync::mpsc;
use std::thread;

use context_runtime::{ContextExt, detached, entry_context, sync_scope, with_context};
use context_tests::{Request, id, id_later, peek, suspend};
use futures::executor::block_on;
use futures::future::BoxFuture;
use futures::{Stream, StreamExt};
use rayon::prelude::*;
use tokio::task::{JoinSet, spawn_blocking};

async fn peek_later() -> Option<u64> {
    suspend().await;
    peek()
}

#[tokio::test(flavor = "multi_thread")]
#[entry_context(init = Request(1))]
async fn tasks_inherit() {
    assert_eq!(tokio::spawn(id_later()).await.unwrap(), 1);
    assert_eq!(tokio::spawn(async { id_later().await }).await.unwrap(), 1);
    assert_eq!(tokio::spawn(peek_later()).await.unwrap(), Some(1));
    assert_eq!(tokio::runtime::Handle::current().spawn(peek_later()).await.unwrap(), Some(1));
    assert_eq!(tokio::spawn(detached(peek_later)).await.unwrap(), None);

    let (mut set, stored) = (JoinSet::new(), peek_later());
    set.spawn(async { peek() });
    set.spawn(peek_later());
    set.spawn(stored);
    set.spawn_blocking(|| Some(id()));
    set.spawn_blocking(peek);
    assert_eq!(set.join_all().await, [Some(1); 5]);
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn threads_inherit() {
    assert_eq!(spawn_blocking(|| id() + 1).await.unwrap(), 2);
    assert_eq!(spawn_blocking(peek).await.unwrap(), Some(1));
    assert_eq!(tokio::task::spawn_blocking(peek).await.unwrap(), Some(1));
    assert_eq!(thread::spawn(peek).join().unwrap(), Some(1));
    assert_eq!(thread::Builder::new().spawn(peek).unwrap().join().unwrap(), Some(1));
    let offset = 2;
    assert_eq!(thread::spawn(move || id() + offset).join().unwrap(), 3);
    assert_eq!(thread::scope(|threads| threads.spawn(|| id() + offset).join().unwrap()), 3);
}

#[test]
fn a_callee_that_wants_a_boxed_future_still_gets_one() {
    fn spawn(task: BoxFuture<'static, u64>) -> u64 {
        thread::spawn(|| block_on(task)).join().unwrap()
    }
    #[entry_context(init = Request(1))]
    fn entry() -> u64 {
        let stored: BoxFuture<'static, u64> = Box::pin(id_later());
        spawn(stored) + spawn(Box::pin(async { id() }))
    }
    assert_eq!(entry(), 2);
}

#[test]
fn stolen_jobs_see_their_own_request() {
    #[entry_context(init = Request(request))]
    fn entry(request: u64) -> usize {
        let items = (0..200).into_par_iter();
        let wrong = items
            .map(|_| rayon::join(|| id() - request, || id() - request))
            .filter(|seen| *seen != (0, 0));
        wrong.count()
    }
    #[entry_context(init = Request(0))]
    fn outer() -> usize {
        (1..100).into_par_iter().map(|request| usize::from(id() != 0) + entry(request)).sum()
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    assert_eq!(pool.install(outer), 0);
}

#[test]
fn a_chain_with_iterator_names_is_bound_unless_it_is_an_iterator() {
    struct Pool;
    impl Pool {
        fn iter(&self) -> Self {
            Self
        }
        fn map(self, work: impl FnOnce(u64) -> u64 + Send) -> std::iter::Once<u64> {
            std::iter::once(thread::scope(|threads| threads.spawn(|| work(1)).join().unwrap()))
        }
        fn sort_by(&self, work: impl FnOnce(u64) -> u64 + Send) -> u64 {
            Self.map(work).sum()
        }
    }
    #[entry_context(init = Request(1))]
    fn entry() -> [u64; 4] {
        let (pool, mut items) = (Pool, [3, 1, 2]);
        items.sort_by_key(|item| item * id());
        [
            pool.iter().map(|n| n + id()).sum(),
            pool.sort_by(|n| n + id()),
            pool.map(|n| n + id()).sum(),
            items.iter().map(|n| n * id()).sum(),
        ]
    }
    assert_eq!(entry(), [2, 2, 2, 6]);
}

#[test]
fn what_is_returned_keeps_its_context() {
    #[entry_context(init = Request(1))]
    fn adapter() -> impl Stream<Item = u64> {
        futures::stream::iter(0..2).then(|n| async move { n + id_later().await }).map(|n| n + id())
    }
    #[entry_context(init = Request(2))]
    fn generator() -> impl Stream<Item = u64> {
        async_stream::stream! {
            yield id_later().await;
            for await n in futures::stream::iter([1]) {
                yield thread::spawn(move || n + id()).join().unwrap();
            }
        }
    }
    #[entry_context(init = Request(3))]
    fn iterator(step: &u64) -> impl Iterator<Item = u64> {
        (0..2).map(|n| n * *step + id())
    }
    #[entry_context(init = Request(4))]
    fn callback() -> Box<dyn Fn() -> u64 + Send> {
        Box::new(|| id() + 1)
    }
    #[entry_context(init = Request(5))]
    fn foreign_future() -> impl Future<Output = Option<u64>> {
        peek_later()
    }
    #[entry_context(init = Request(6))]
    fn boxed_future() -> BoxFuture<'static, Option<u64>> {
        Box::pin(peek_later())
    }

    assert_eq!(block_on(adapter().collect::<Vec<_>>()), [2, 3]);
    assert_eq!(block_on(generator().collect::<Vec<_>>()), [2, 3]);
    assert_eq!(iterator(&10).collect::<Vec<_>>(), [3, 13]);
    assert_eq!(
        (callback()(), block_on(foreign_future()), block_on(boxed_future())),
        (5, Some(5), Some(6))
    );

    let foreign = callback();
    assert_eq!(sync_scope(Request(8), || sync_scope(Request(9), callback)()), 5);
    assert_eq!((foreign(), peek()), (5, None));
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn the_same_holds_inside_macros() {
    let tasks = vec![tokio::spawn(async { id() }), tokio::spawn(async { id() })];
    assert_eq!(futures::future::try_join_all(tasks).await.unwrap(), [1, 1]);

    let (task, job) = tokio::join!(tokio::spawn(async { id() }), spawn_blocking(|| id() + 1));
    assert_eq!((task.unwrap(), job.unwrap()), (1, 2));
    assert_eq!(
        tokio::try_join!(tokio::spawn(peek_later()), spawn_blocking(peek)).unwrap(),
        (Some(1), Some(1))
    );

    let chosen = tokio::select! {
        biased;
        () = std::future::pending(), if id() == 0 || id() == 2 => { 0 }
        Ok(first) = tokio::spawn(async { id() }) => first + tokio::spawn(async { id() }).await.unwrap(),
        else => 0,
    };
    assert_eq!(chosen, 2);
    assert!(thread::spawn(|| id() == 1).join().unwrap());
}

#[test]
fn futures_drop_under_their_context() {
    struct Reports(mpsc::Sender<Option<u64>>);
    impl Drop for Reports {
        fn drop(&mut self) {
            self.0.send(peek()).unwrap();
        }
    }
    #[with_context(Request)]
    async fn holds(_reports: Reports) {
        std::future::pending::<()>().await;
    }
    #[entry_context(init = Request(1))]
    fn make(sender: &mpsc::Sender<Option<u64>>) -> [BoxFuture<'static, ()>; 3] {
        let captured = Reports(sender.clone());
        let block = async move { drop(captured) };
        [
            Box::pin(holds(Reports(sender.clone()))),
            Box::pin(holds(Reports(sender.clone()))),
            Box::pin(block),
        ]
    }

    let (sender, seen) = mpsc::channel();
    let mut futures = make(&sender);
    assert!(futures::FutureExt::now_or_never(&mut futures[0]).is_none());
    drop(futures);
    assert_eq!((seen.try_iter().collect::<Vec<_>>(), peek()), (vec![Some(1); 3], None));
}

#[test]
#[entry_context(init = Request(1))]
fn unbound_code_sees_whatever_is_current() {
    let closure = #[unbound]
    || peek().map(|id| id + 1);
    assert_eq!(closure(), Some(2));
    assert_eq!(
        thread::spawn(
            #[unbound]
            move || closure().or(peek())
        )
        .join()
        .unwrap(),
        None
    );

    let future = #[unbound]
    async {
        peek()
    };
    assert_eq!(
        thread::spawn(
            #[unbound]
            || block_on(future)
        )
        .join()
        .unwrap(),
        None
    );
    let bound = peek_later().in_current_context();
    assert_eq!(
        thread::spawn(
            #[unbound]
            || block_on(bound)
        )
        .join()
        .unwrap(),
        Some(1)
    );
}
