//! The service beneath a layer, and how a request keeps hold of it while an async builder runs.
//!
//! The usual way is to take the service that is ready and leave a clone. But a layer's type does not
//! say whether its builder is async, so a `Clone` bound would fall on every layer. Instead, a service
//! learns that it can be cloned by being cloned, as servers do for each request. Otherwise its
//! requests share it, and each waits for it to be ready once its builder is done.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::{fmt, mem};

use tower_service::Service;

pub(crate) struct Inner<S>(Held<S>);

enum Held<S> {
    Alone { service: S, clone: Option<fn(&S) -> S> },
    Shared(Arc<Shared<S>>),
    Moving,
}

pub(crate) enum Reserved<S> {
    Ready(S),
    Shared(Arc<Shared<S>>),
}

const AT_REST: &str = "a service is only moving inside `reserve`";

impl<S> Inner<S> {
    pub(crate) fn new(service: S) -> Self {
        Self(Held::Alone { service, clone: None })
    }

    #[inline]
    pub(crate) fn poll_ready<R>(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>>
    where
        S: Service<R>,
    {
        match &mut self.0 {
            Held::Shared(shared) => shared.poll_ready(&mut shared.lock(), cx),
            _ => self.get().poll_ready(cx),
        }
    }

    pub(crate) fn get(&mut self) -> &mut S {
        match &mut self.0 {
            Held::Alone { service, .. } => service,
            _ => unreachable!("only a layer with an async builder shares its service"),
        }
    }

    pub(crate) fn reserve(&mut self) -> Reserved<S> {
        if let Held::Alone { service, clone: Some(clone) } = &mut self.0 {
            // Readiness belongs to the service that was polled, and a clone does not have it.
            let unready = clone(service);
            return Reserved::Ready(mem::replace(service, unready));
        }
        let shared = match mem::replace(&mut self.0, Held::Moving) {
            Held::Alone { service, .. } => {
                Arc::new(Shared { service: Mutex::new(service), waiters: Arc::default() })
            }
            Held::Shared(shared) => shared,
            Held::Moving => unreachable!("{AT_REST}"),
        };
        self.0 = Held::Shared(shared.clone());
        Reserved::Shared(shared)
    }

    #[inline]
    fn peek<R>(&self, look: impl FnOnce(&S) -> R) -> R {
        match &self.0 {
            Held::Alone { service, .. } => look(service),
            Held::Shared(shared) => look(&shared.lock()),
            Held::Moving => unreachable!("{AT_REST}"),
        }
    }
}

impl<S: Clone> Clone for Inner<S> {
    fn clone(&self) -> Self {
        Self(Held::Alone { service: self.peek(S::clone), clone: Some(S::clone) })
    }
}

impl<S: fmt::Debug> fmt::Debug for Inner<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.peek(|service| service.fmt(f))
    }
}

pub(crate) struct Shared<S> {
    service: Mutex<S>,
    waiters: Arc<Waiters>,
}

impl<S> Shared<S> {
    pub(crate) fn lock(&self) -> MutexGuard<'_, S> {
        self.service.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A service wakes only the last task that polled it, so it is given a waker for them all.
    pub(crate) fn poll_ready<R>(
        &self,
        locked: &mut S,
        cx: &Context<'_>,
    ) -> Poll<Result<(), S::Error>>
    where
        S: Service<R>,
    {
        let all = Waker::from(self.waiters.clone());
        let mut poll = || locked.poll_ready(&mut Context::from_waker(&all));
        if let ready @ Poll::Ready(_) = poll() {
            return ready;
        }
        self.waiters.add(cx.waker());
        // It may have become ready before this task was on the list.
        poll()
    }
}

#[derive(Default)]
struct Waiters(Mutex<Vec<Waker>>);

impl Waiters {
    fn list(&self) -> MutexGuard<'_, Vec<Waker>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, waker: &Waker) {
        let mut list = self.list();
        if !list.iter().any(|known| known.will_wake(waker)) {
            list.push(waker.clone());
        }
    }
}

impl Wake for Waiters {
    fn wake(self: Arc<Self>) {
        let wakers = mem::take(&mut *self.list());
        wakers.into_iter().for_each(Waker::wake);
    }
}
