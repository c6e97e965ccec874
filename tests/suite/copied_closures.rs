//! A closure in a variable is moved or copied just as it would be, and is never cloned.

use std::sync::mpsc;
use std::thread;

use context_runtime::entry_context;
use context_tests::{Request, id, id_later};
use futures::executor::block_on;

fn join<T>(thread: thread::JoinHandle<T>) -> T {
    thread.join().unwrap()
}

#[test]
fn one_that_only_seems_to_be_used_twice_is_moved() {
    macro_rules! give_up {
        () => {
            return None
        };
    }
    #[entry_context(init = Request(1))]
    fn produce(is_dry: bool) -> Option<Vec<u64>> {
        let (sender, receiver) = mpsc::channel();
        let job = move || sender.send(id()).unwrap();
        if is_dry {
            join(thread::spawn(job));
            give_up!();
        }
        join(thread::spawn(job));
        let sent = receiver.try_iter().collect();
        assert_eq!(receiver.try_recv(), Err(mpsc::TryRecvError::Disconnected));
        Some(sent)
    }
    assert_eq!([produce(true), produce(false)], [None, Some(vec![1])]);
}

#[tokio::test]
#[entry_context(init = Request(1))]
async fn it_is_copied_into_tasks_that_a_closure_makes() {
    let work = |n: u64| n + id();
    let later = async |n: u64| n + id_later().await;
    let tasks = (0..3).map(|n| tokio::spawn(async move { work(n) + later(n).await }));
    assert_eq!(futures::future::try_join_all(tasks).await.unwrap(), [2, 4, 6]);
}

#[test]
#[entry_context(init = Request(1))]
fn it_is_copied_along_with_one_that_holds_it() {
    let inner = |text: &str| text.len() as u64 + id();
    let outer = move || inner("ab") + 10;
    let renamed = outer;
    assert_eq!([thread::spawn(outer), thread::spawn(renamed)].map(join), [13, 13]);
}

#[test]
#[entry_context(init = Request(1))]
fn each_copy_has_its_own_state_and_a_borrow_has_the_originals() {
    fn call(mut work: impl FnMut() -> u64) -> u64 {
        work()
    }
    let mut count = 0;
    let mut next = move || {
        count += id();
        count
    };
    let first = join(thread::spawn(next));
    let borrowed = Some(&mut next);
    let second = borrowed.map(call);
    assert_eq!((first, second, next(), join(thread::spawn(next)), next()), (1, Some(1), 2, 3, 3));
}

#[test]
#[entry_context(init = Request(1))]
fn its_copies_have_one_type_and_pass_through_macros() {
    struct Holder<F> {
        job: F,
    }
    macro_rules! spawn_it {
        ($job:expr) => {
            join(thread::spawn($job))
        };
    }
    let job = move || id();
    let all = vec![job, Holder { job }.job];
    assert_eq!(all.into_iter().map(|job| join(thread::spawn(job))).sum::<u64>(), 2);
    assert_eq!(spawn_it!(job) + spawn_it!(job) + join(thread::spawn(job)), 3);
}

#[test]
#[entry_context(init = Request(1))]
fn a_local_macro_can_use_it() {
    let job = async || id_later().await;
    macro_rules! run {
        () => {
            block_on(job())
        };
    }
    assert_eq!(run!() + run!(), 2);
}

#[test]
#[entry_context(init = Request(1))]
#[expect(clippy::clone_on_copy)]
fn a_clone_can_be_kept_and_a_namesake_in_a_pattern_is_another_variable() {
    fn keep(job: impl Fn() -> u64 + Send + 'static) -> u64 {
        join(thread::spawn(job))
    }
    let job = move || id();
    assert_eq!([keep(job.clone()), keep(job)], [1, 1]);
    assert!(matches!(Some(2), Some(job) if job > id()));
}

#[test]
#[entry_context(init = Request(1))]
fn it_escapes_with_one_that_holds_it() {
    fn call(work: impl Fn() -> u64) -> u64 {
        work()
    }
    let inner = || id();
    let here = call(inner) + call(inner);
    let outer = move || inner() + here;
    assert_eq!(join(thread::spawn(outer)), 3);
}
