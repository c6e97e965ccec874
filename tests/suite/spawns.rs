//! What a function named like `spawn` is given inherits if its types allow that, and else is left.

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::thread;

use context_runtime::{entry_context, sync_scope, with_context};
use context_tests::{Request, id, peek, suspend};
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::BoxFuture;
use tokio::task::JoinSet;

async fn parse() -> Option<u64> {
    suspend().await;
    peek()
}

fn elsewhere<R: Send + 'static>(future: impl Future<Output = R> + Send + 'static) -> R {
    thread::spawn(|| block_on(future)).join().unwrap()
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn a_future_inherits_whatever_its_name_or_box() {
    let (mut set, handle) = (JoinSet::new(), tokio::runtime::Handle::current());
    set.spawn(parse());
    set.spawn(parse().boxed());
    set.spawn(Box::pin(parse()));
    set.spawn(if id() == 1 { parse() } else { unreachable!() });
    JoinSet::spawn(&mut set, parse());
    assert_eq!(set.join_all().await, [Some(1); 5]);
    assert_eq!(tokio::runtime::Handle::spawn(&handle, parse()).await.unwrap(), Some(1));
}

#[test]
#[entry_context(init = Request(1))]
fn a_function_inherits_through_an_imported_spawn() {
    use std::thread::spawn;

    assert_eq!(spawn(id).join().unwrap(), 1);
    assert_eq!(thread::scope(|threads| threads.spawn(id).join().unwrap()), 1);
}

#[test]
#[entry_context(init = Request(1))]
fn a_box_that_must_keep_its_type_inherits() {
    fn spawn(_name: &str, task: BoxFuture<'static, Option<u64>>) -> Option<u64> {
        elsewhere(task)
    }
    assert_eq!([spawn("a", parse().boxed()), spawn("b", Box::pin(parse()))], [Some(1); 2]);
}

#[test]
#[entry_context(init = Request(1))]
fn a_box_that_is_spawned_again_and_again_does_not_grow() {
    fn spawn(task: BoxFuture<'_, Option<u64>>) -> BoxFuture<'_, Option<u64>> {
        task
    }
    let mut task = parse().boxed();
    for _ in 0..100_000 {
        task = spawn(task);
    }
    assert_eq!(elsewhere(task), Some(1));
}

#[test]
#[entry_context(init = Request(1))]
fn a_queue_of_one_type_takes_several_tasks() {
    struct Queue<F>(Vec<F>);
    impl<F> Queue<F> {
        fn spawn(&mut self, task: F) {
            self.0.push(task);
        }
    }
    let mut queue = Queue(Vec::new());
    queue.spawn(parse());
    queue.spawn(parse());
    assert_eq!(queue.0.into_iter().map(elsewhere).collect::<Vec<_>>(), [Some(1); 2]);
}

#[test]
#[entry_context(init = Request(1))]
fn an_argument_that_is_not_work_infers_coerces_and_reborrows() {
    struct Stop(u64);
    impl Future for Stop {
        type Output = ();
        fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
            Poll::Ready(())
        }
    }
    struct Actor;
    impl Actor {
        fn spawn(stop: Stop, workers: u64, log: &mut Vec<u64>, cut: Box<dyn Fn(&str) -> &str>) {
            log.push(stop.0 + workers + cut(" a ").len() as u64);
        }
    }

    let mut log = Vec::new();
    let borrowed = &mut log;
    Actor::spawn(Stop(1), "2".parse().unwrap(), borrowed, Box::new(|text| text.trim()));
    Actor::spawn(Stop(1), Default::default(), borrowed, Box::new(|text| &text[1..]));
    assert_eq!(log, [4, 3]);
}

#[test]
#[entry_context(init = Request(1))]
fn an_argument_of_a_type_that_is_not_known_yet_is_left_alone() {
    fn spawn<T>(value: T) -> T {
        value
    }
    let pass = |value| spawn(value);
    assert_eq!(pass(7_u8), 7);
}

#[test]
#[entry_context(init = Request(1))]
fn a_job_keeps_its_kind() {
    fn spawn_blocking_twice(job: impl Fn() -> u64 + Clone + Send + 'static) -> u64 {
        let again = job.clone();
        thread::spawn(move || job() + job() + again()).join().unwrap()
    }
    mod tokio {
        pub fn spawn(count: u64) -> u64 {
            count
        }
    }
    mod rayon {
        pub fn spawn(job: impl Fn() -> u64) -> u64 {
            job() + job()
        }
    }

    let seen = [tokio::spawn(u64::pow(3, 1)), rayon::spawn(id), rayon::spawn(|| id() + 1)];
    let job = || id();
    assert_eq!([spawn_blocking_twice(job), spawn_blocking_twice(id)], [3, 3]);
    assert_eq!(seen, [3, 2, 4]);
}

#[test]
#[entry_context(init = Request(1))]
fn a_callback_beside_the_job_sees_its_caller() {
    fn spawn(job: impl FnOnce() -> u64, callback: impl Fn() -> u64) -> [u64; 2] {
        [job(), sync_scope(Request(2), callback)]
    }
    assert_eq!(spawn(id, id), [1, 2]);
}

#[test]
fn the_temporaries_of_an_argument_last_as_long_as_before() {
    fn spawn<F: Future>(task: F) -> F::Output {
        block_on(task)
    }
    async fn length(text: &str) -> usize {
        text.len()
    }
    #[with_context(Request, check = runtime)]
    fn measure() -> usize {
        spawn(length(&id().to_string()))
    }
    assert_eq!(sync_scope(Request(10), measure), 2);
}

#[test]
fn a_function_that_another_request_calls_sees_that_request() {
    fn spawn(hook: impl Fn() -> Option<u64> + 'static) -> Box<dyn Fn() -> Option<u64>> {
        Box::new(hook)
    }
    #[entry_context(init = Request(1))]
    fn register() -> Box<dyn Fn() -> Option<u64>> {
        spawn(peek)
    }
    assert_eq!(sync_scope(Request(2), register()), Some(2));
}

#[test]
#[entry_context(init = Request(1))]
fn a_closure_at_the_end_of_a_block_still_learns_its_signature() {
    let (sender, seen) = std::sync::mpsc::channel();
    rayon::scope(|jobs| {
        jobs.spawn({
            let sender = sender.clone();
            move |jobs| jobs.spawn(move |_| sender.send(id()).unwrap())
        });
    });
    assert_eq!(seen.recv(), Ok(1));
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn a_function_can_spawn_itself() {
    #[with_context(Request)]
    async fn walk(depth: u8) -> u64 {
        if depth == 0 {
            return id();
        }
        let mut set = JoinSet::new();
        set.spawn_local(walk(depth - 1));
        set.join_all().await[0]
    }
    assert_eq!(tokio::task::LocalSet::new().run_until(walk(2)).await, 1);
}

#[test]
#[entry_context(init = Request(1))]
fn a_closure_still_coerces_its_result_or_itself() {
    fn spawn_actor(make: impl FnOnce() -> Box<dyn ToString> + Send + 'static) -> String {
        thread::spawn(|| make().to_string()).join().unwrap()
    }
    fn spawn_pointer(job: fn() -> u64) -> u64 {
        job()
    }
    assert_eq!((spawn_actor(|| Box::new(id())), spawn_pointer(|| id() + 1)), ("1".into(), 2));
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn a_spawned_future_may_start_with_a_struct_literal() {
    struct Reaper {
        extra: u64,
    }
    impl Reaper {
        async fn run(self) -> Option<u64> {
            Some(peek()? + self.extra)
        }
    }
    assert_eq!(tokio::spawn(Reaper { extra: 1 }.run()).await.unwrap(), Some(2));
}
