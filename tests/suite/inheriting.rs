//! Tasks, threads and jobs that annotated code starts inherit.

use std::sync::mpsc;
use std::thread;

use context_runtime::{Snapshot, entry_context};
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
    assert_eq!(tokio::spawn(Snapshot::empty().bind(peek_later())).await.unwrap(), None);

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
    assert_eq!((block_on(foreign_future()), block_on(boxed_future())), (Some(5), Some(6)));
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
#[entry_context(init = Request(1))]
fn a_thread_drops_what_it_owns_in_its_context() {
    struct Reports(mpsc::Sender<Option<u64>>);
    impl Drop for Reports {
        fn drop(&mut self) {
            self.0.send(peek()).unwrap();
        }
    }

    let (sender, seen) = mpsc::channel();
    let [first, second] = [(); 2].map(|()| Reports(sender.clone()));
    let stored = move || size_of_val(&second);
    thread::Builder::new().spawn(move || size_of_val(&first)).unwrap().join().unwrap();
    thread::spawn(stored).join().unwrap();
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), [Some(1); 2]);
}

#[test]
#[entry_context(init = Request(1))]
fn a_boxed_job_and_a_job_that_makes_a_future_inherit() {
    fn spawn_boxed(job: Box<dyn FnOnce() + Send>) {
        thread::spawn(job).join().unwrap();
    }
    fn spawn_pinned<F: Future<Output = u64>>(make: impl FnOnce() -> F + Send + 'static) -> u64 {
        thread::spawn(|| block_on(make())).join().unwrap()
    }

    let stored: Box<dyn FnOnce() + Send> = Box::new(|| assert_eq!(id(), 1));
    spawn_boxed(stored);
    spawn_boxed(Box::new(|| assert_eq!(id(), 1)));
    assert_eq!(spawn_pinned(|| async { id_later().await }), 1);
}

#[test]
#[entry_context(init = Request(1))]
fn an_unbound_spawn_is_left_as_it_is() {
    let argument = thread::spawn(
        #[unbound]
        peek,
    );
    #[unbound]
    let statement = thread::spawn(peek);
    assert_eq!([argument, statement].map(|thread| thread.join().unwrap()), [None; 2]);
}
