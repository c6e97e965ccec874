//! Winning over work keeps no value alive for longer than that work needs it.

use std::sync::Arc;

use context_runtime::{Snapshot, entry_context};
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::oneshot;

use crate::support::*;

/// The count of the `Arc` tells how many of these are alive.
struct Round(Arc<()>);

const ROUNDS: u32 = 20_000;

#[tokio::test]
async fn an_isolate_worker_keeps_nothing_of_the_entry_that_spawns_it() {
    #[entry_context(isolate, init = 'w')]
    async fn worker(started: oneshot::Sender<()>) {
        started.send(()).unwrap();
        std::future::pending::<()>().await;
    }
    #[entry_context(init = Round(count))]
    async fn start(count: Arc<()>, handed: impl Future<Output = ()> + Send + 'static) {
        let (started, wait) = oneshot::channel();
        tokio::spawn(handed);
        tokio::spawn(worker(started));
        wait.await.unwrap();
    }

    let (count, (started, wait)) = (Arc::new(()), oneshot::channel());
    start(count.clone(), worker(started)).await;
    wait.await.unwrap();
    assert_eq!(Arc::strong_count(&count), 1);
}

#[tokio::test]
#[entry_context(init = Tenant(0))]
async fn a_boxed_closure_that_is_handed_on_for_ever() {
    #[entry_context(init = Tenant(round), init = Round(count.clone()))]
    fn tick(round: u32, count: Arc<()>, done: Box<dyn FnOnce(usize) + Send>) {
        if round == ROUNDS {
            return elsewhere(move || done(Arc::strong_count(&count)));
        }
        tokio::spawn(async move { tick(round + 1, count, done) });
    }

    let (sender, seen) = oneshot::channel();
    tick(1, Arc::default(), Box::new(|alive| sender.send((tenant(), alive < 5)).unwrap()));
    assert_eq!(seen.await, Ok((ROUNDS, true)));
}

#[tokio::test]
#[entry_context(init = Tenant(0))]
async fn a_boxed_future_that_is_handed_on_for_ever() {
    #[entry_context(init = Tenant(round), init = Round(count.clone()))]
    fn tick(round: u32, count: Arc<()>, done: BoxFuture<'static, ()>) {
        assert!(Arc::strong_count(&context_runtime::context!(Round).0) < 6);
        match round {
            ROUNDS => tokio::spawn(done),
            _ => tokio::spawn(async move { tick(round + 1, count, done) }),
        };
    }

    let (sender, seen) = oneshot::channel();
    tick(1, Arc::default(), async { sender.send(query().await).unwrap() }.boxed());
    assert_eq!(seen.await, Ok(ROUNDS));
}

#[tokio::test]
async fn work_that_hands_on_new_work_for_ever() {
    #[entry_context(init = Round(count))]
    fn start(count: Arc<()>, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(work);
    }
    fn tick(round: u32, count: Arc<()>, done: oneshot::Sender<usize>) {
        match round {
            ROUNDS => done.send(Arc::strong_count(&count)).unwrap(),
            _ => start(count.clone(), async move { tick(round + 1, count, done) }),
        }
    }

    let (sender, alive) = oneshot::channel();
    tick(0, Arc::default(), sender);
    assert!(alive.await.unwrap() < 5);
}

#[test]
#[entry_context(init = Tenant(0))]
fn a_box_that_takes_the_address_of_a_moved_wrapper_is_not_taken_for_it() {
    type Shared = Arc<dyn Fn() -> u32 + Send + Sync>;

    #[entry_context(init = Tenant(id))]
    fn share(id: u32, work: Box<dyn Fn() -> u32 + Send + Sync>) -> Shared {
        Arc::from(work)
    }
    #[entry_context(init = Tenant(1))]
    fn request() -> [u32; 2] {
        // `Arc::from` frees the wrapper's box, and the next box of its size gets the address.
        let padding = [0_u8; 8];
        let first = share(2, Box::new(|| tenant() + 10));
        let second = share(3, Box::new(move || tenant() + u32::from(padding[0])));
        [elsewhere(&*first), elsewhere(&*second)]
    }

    assert_eq!(request(), [12, 3]);
}

#[tokio::test]
#[entry_context(init = Tenant(0))]
async fn a_box_that_is_handed_on_for_ever_through_an_isolate_entry() {
    #[entry_context(isolate, init = 'i')]
    fn isolated(round: u32, count: Arc<()>, done: Box<dyn FnOnce(usize) + Send>) {
        match round {
            ROUNDS => done(Arc::strong_count(&count)),
            _ => drop(tokio::spawn(async move { attempt(round + 1, count, done) })),
        }
    }
    #[entry_context(init = Tenant(round), init = Round(count.clone()))]
    fn attempt(round: u32, count: Arc<()>, done: Box<dyn FnOnce(usize) + Send>) {
        isolated(round, count, done);
    }

    let (sender, seen) = oneshot::channel();
    attempt(1, Arc::default(), Box::new(|alive| sender.send((tenant(), alive < 6)).unwrap()));
    assert_eq!(seen.await, Ok((ROUNDS, true)));
}

#[test]
fn what_a_cancelled_futures_destructor_captures_holds_no_shadowed_value() {
    struct Captures(std::sync::mpsc::Sender<Snapshot>);
    impl Drop for Captures {
        fn drop(&mut self) {
            self.0.send(Snapshot::current()).unwrap();
        }
    }
    #[entry_context(isolate, init = Round(Arc::default()))]
    fn cancel<T>(work: T) {
        drop(work);
    }
    #[entry_context(init = Tenant(1), init = Round(count))]
    fn request(count: Arc<()>, guard: Captures) {
        cancel(async move { drop(guard) });
    }

    let (count, (sender, captured)) = (Arc::new(()), std::sync::mpsc::channel());
    request(count.clone(), Captures(sender));
    let captured = captured.recv().unwrap();
    assert_eq!((captured.run(peek), Arc::strong_count(&count)), (Some(1), 1));
}
