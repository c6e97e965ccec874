//! `carry_thread_local`, which holds for a whole process, and so has a binary of its own.

use std::cell::Cell;
use std::future::Future;
use std::thread;

use context_runtime::{
    carry_thread_local, detached, entry_context, in_current_context, spawn, ContextExt, Envelope,
};
use rayon::prelude::*;
use tokio::task::yield_now;

thread_local!(static SPAN: Cell<u32> = const { Cell::new(0) });

#[derive(Default)]
struct Span(u32);
struct Entered(u32);

impl Drop for Entered {
    fn drop(&mut self) {
        SPAN.set(self.0);
    }
}

fn in_span<R>(span: u32, work: impl FnOnce() -> R) -> R {
    carry_thread_local(|| Span(SPAN.get()), |span| Entered(SPAN.replace(span.0)));
    let _entered = Entered(SPAN.replace(span));
    work()
}

async fn after_a_wait() -> u32 {
    yield_now().await;
    SPAN.get()
}

#[entry_context(init = 'r')]
fn start_tasks() -> [tokio::task::JoinHandle<u32>; 7] {
    [
        tokio::spawn(after_a_wait()),
        tokio::spawn(async { after_a_wait().await }),
        tokio::spawn(
            Box::pin(after_a_wait()) as std::pin::Pin<Box<dyn Future<Output = u32> + Send>>
        ),
        tokio::spawn(async { tokio::spawn(after_a_wait()).await.unwrap() }),
        tokio::spawn(inner_entry()),
        tokio::task::spawn_blocking(|| SPAN.get()),
        spawn(after_a_wait()),
    ]
}

#[entry_context(init = 1_u8)]
async fn inner_entry() -> u32 {
    after_a_wait().await
}

#[tokio::test]
async fn each_task_keeps_its_spawners_and_leaves_the_thread_as_it_was() {
    for (span, tasks) in [1, 2].map(|span| (span, in_span(span, start_tasks))) {
        for (index, task) in tasks.into_iter().enumerate() {
            assert_eq!((index, task.await.unwrap(), SPAN.get()), (index, span, 0));
        }
    }
}

#[test]
fn threads_and_pools_keep_it() {
    #[entry_context(init = 'r')]
    fn start() -> Vec<u32> {
        let mut seen: Vec<u32> = (0..4).into_par_iter().map(|_| SPAN.get()).collect();
        let (left, right) = rayon::join(|| SPAN.get(), || SPAN.get());
        seen.extend([left, right, thread::spawn(|| SPAN.get()).join().unwrap()]);
        seen.push(thread::scope(|threads| threads.spawn(|| SPAN.get()).join().unwrap()));
        seen
    }

    assert_eq!(in_span(3, start), [3; 8]);
    let job = in_span(4, || in_current_context!(|| SPAN.get()));
    assert_eq!(thread::spawn(job).join().unwrap(), 4);
}

#[tokio::test]
async fn jobs_and_bound_futures_keep_it() {
    let (job, bound) = in_span(5, || (Envelope::new(()), after_a_wait().in_current_context()));
    assert_eq!(in_span(9, || job.clone().open(|()| SPAN.get())), 5);
    assert_eq!((job.open_async(|()| after_a_wait()).await, bound.await, SPAN.get()), (5, 5, 0));
}

#[tokio::test]
async fn workers_that_outlive_the_request_let_go_of_it() {
    #[entry_context(isolate)]
    async fn worker() -> u32 {
        after_a_wait().await
    }

    let workers = in_span(6, || {
        [spawn(worker()), detached(|| [spawn(after_a_wait())]).into_iter().next().unwrap()]
    });
    for worker in workers {
        assert_eq!(worker.await.unwrap(), 0);
    }
}

#[tokio::test]
async fn a_snapshot_carries_it() {
    let snapshot = in_span(8, || context_runtime::Snapshot::current().with('s'));
    assert_eq!((snapshot.bind(after_a_wait()).await, snapshot.run(|| SPAN.get())), (8, 8));
}

#[test]
fn a_panic_leaves_it() {
    let job = in_span(7, || Envelope::new(()));
    let panicking =
        std::panic::AssertUnwindSafe(|| job.open(|()| std::panic::resume_unwind(Box::new(()))));
    assert!(std::panic::catch_unwind(panicking).is_err());
    assert_eq!(SPAN.get(), 0);
}

#[test]
fn detached_work_has_only_what_is_set_inside_it() {
    let scoped = || context_runtime::sync_scope('s', || Envelope::new(()));
    let (bare, own) = in_span(1, || detached(|| (scoped(), in_span(2, || Envelope::new(())))));
    assert_eq!(in_span(3, || [bare, own].map(|job| job.open(|()| SPAN.get()))), [0, 2]);
}

#[test]
fn a_pool_gets_it_with_no_scope_open_and_a_namesake_keeps_its_own() {
    fn install<R>(work: impl FnOnce() -> R) -> R {
        context_runtime::sync_scope('s', || in_span(2, work))
    }

    #[context_runtime::with_context]
    fn run(pool: &rayon::ThreadPool, #[context] _unused: Option<&char>) -> [u32; 2] {
        [pool.install(|| SPAN.get()), install(|| SPAN.get())]
    }

    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    assert_eq!(in_span(1, || run(&pool)), [1, 2]);
}
