//! Executors that poll one task in the middle of another, inside whatever scopes that has open.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::future::{poll_fn, Future};
use std::pin::{pin, Pin};
use std::task::{Context, Poll, Waker};

use futures_util::future::LocalBoxFuture;
use tokio::task::LocalSet;

thread_local!(static WAITING: RefCell<VecDeque<LocalBoxFuture<'static, ()>>> = RefCell::default());

#[derive(Clone, Copy)]
pub enum Executor {
    /// Its tasks are bare futures, with no ids that the library could tell them by.
    Queue,
    /// Its tasks are tokio's. Each has its own set, since a set can't be polled within itself.
    LocalSets,
}

impl Executor {
    pub fn spawn(self, task: impl Future<Output = ()> + 'static) {
        let waiting: LocalBoxFuture<()> = match self {
            Self::Queue => Box::pin(task),
            Self::LocalSets => {
                let set = LocalSet::new();
                set.spawn_local(task);
                Box::pin(set)
            }
        };
        WAITING.with_borrow_mut(|queue| queue.push_back(waiting));
    }
}

fn is_ready(future: Pin<&mut (impl Future + ?Sized)>) -> bool {
    future.poll(&mut Context::from_waker(Waker::noop())).is_ready()
}

/// Polls the task that has waited longest on this thread, and returns whether there was one.
pub fn poll_next_task() -> bool {
    let Some(mut task) = WAITING.with_borrow_mut(VecDeque::pop_front) else { return false };
    if !is_ready(task.as_mut()) {
        WAITING.with_borrow_mut(|queue| queue.push_back(task));
    }
    true
}

pub async fn pause() {
    poll_next_task();
    let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
    poll_fn(|cx| {
        cx.waker().wake_by_ref();
        polls.next().unwrap()
    })
    .await;
}

/// Programs never wait for anything, so a pending future can be polled again at once.
pub fn block_on(future: impl Future) {
    let mut future = pin!(future);
    while !is_ready(future.as_mut()) {}
}
