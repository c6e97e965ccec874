//! Runs futures without an executor, so that calls can nest and stop at any poll.

use std::future::{Ready, poll_fn};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use crate::log::log;

/// Drops the future if it has not finished after that many polls.
pub fn poll_at_most<F: Future>(polls: usize, future: F) -> Option<F::Output> {
    let (mut future, mut context) = (pin!(future), Context::from_waker(Waker::noop()));
    for _ in 0..polls {
        let poll = future.as_mut().poll(&mut context);
        // A drop in the last poll then differs from a drop of the future.
        log("polled".to_owned());
        if let Poll::Ready(output) = poll {
            return Some(output);
        }
    }
    None
}

pub fn block_on<F: Future>(future: F) -> F::Output {
    poll_at_most(usize::MAX, future).unwrap()
}

/// Takes one type of future, as an actor takes its channel, so a wrapped one does not fit.
pub fn settle(future: Ready<u32>) -> u32 {
    block_on(future)
}

/// Suspends once. Nothing here waits to be woken.
pub async fn pause() {
    let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
    poll_fn(|_| polls.next().unwrap()).await;
}

pub async fn in_turn(futures: Vec<impl Future<Output = u32>>) -> u32 {
    let mut sum = 0;
    for future in futures {
        sum += future.await;
    }
    sum
}

pub async fn add(sum: u32, value: u32) -> u32 {
    sum + value
}
