//! The owner of a value that will be committed. `context-tower` builds its transactions on this.

use std::error::Error;
use std::fmt;
use std::future::{poll_fn, Future};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use super::error::{Cause, Gone, Site};
use super::handle::Owned;
use super::owner::Owner;
pub use super::slot::Beginning;
use super::slot::{BoxFuture, Commit, Content, Slot, Whereabouts, LOCK_WAIT};
use super::stalls::Watch;
use super::turns::{sleep, Level, Turn, Waiter};
use super::users::{Life, Users, Verdict};

/// A task that sends its result through a channel ends a moment after that is received. So a commit
/// waits this long for tasks to end. They can't lock the value meanwhile.
const GRACE: Duration = Duration::from_millis(50);

pub type AfterCommit = BoxFuture<()>;

/// Drops the value when it is dropped itself, which is how a transaction is rolled back.
#[derive(Debug)]
pub struct Committer<T>(Owner<T>);

/// Polls the handler or job that the value belongs to. Its locks are thereby known to be the
/// owner's own, and not those of a task that the commit must wait for.
pub struct Supervisor {
    home: Arc<Life>,
    watch: Watch,
}

impl Supervisor {
    /// Until the result is dropped, the running code counts as that work, and may lock the value.
    pub fn enter(&self) -> impl Sized {
        self.home.enter()
    }

    pub fn poll<R>(
        &mut self,
        cx: &mut Context<'_>,
        poll: impl FnOnce(&mut Context<'_>) -> Poll<R>,
    ) -> Poll<R> {
        let _at_home = self.enter();
        self.watch.poll(cx, poll)
    }
}

/// What there is to commit.
pub struct Settled<T> {
    /// `None` if it was never begun, or has been taken.
    pub value: Option<T>,
    pub steps: Vec<AfterCommit>,
}

impl<T: Send + 'static> Committer<T> {
    pub const LOCK_WAIT: Duration = LOCK_WAIT;

    pub fn of(value: T) -> (Self, Supervisor) {
        Self::new(Content::Value(value), LOCK_WAIT)
    }

    pub fn on_first_use(beginning: Beginning<T>, lock_wait: Duration) -> (Self, Supervisor) {
        Self::new(Content::NotBegun(Mutex::new(beginning)), lock_wait)
    }

    fn new(content: Content<T>, lock_wait: Duration) -> (Self, Supervisor) {
        let users = Users::new();
        let home = users.home();
        let commit = Commit { users, steps: Some(Vec::new()) };
        let owner = Owner::of(Slot::new(content, Some(commit), lock_wait));
        (Self(owner), Supervisor { home, watch: Watch::default() })
    }

    /// A handle to install.
    pub fn handle(&self) -> Owned<T> {
        self.0 .0.clone()
    }

    /// Takes the value back, unless it holds only part of what some code meant to write.
    pub fn settle(self) -> impl Future<Output = Result<Settled<T>, Gone>> + Send {
        let slot = self.0 .0.slot.clone();
        let whereabouts = slot.close(Cause::Ended);
        let steps = slot.state().commit.as_mut().and_then(|commit| commit.steps.take());
        async move {
            let _owner = self.0;
            let value = match whereabouts {
                Whereabouts::Here(content) => content.into_value(),
                Whereabouts::Gone(Cause::Ended) => None,
                // Nothing was written, and the code that asked has seen the error.
                Whereabouts::Gone(Cause::CantBegin(_)) => {
                    return Ok(Settled { value: None, steps: Vec::new() })
                }
                Whereabouts::Gone(cause) => return Err(cause.of::<T>()),
                Whereabouts::Lent(site) => return Err(Cause::HeldAtEnd(site).of::<T>()),
            };
            wait_for_users(&slot).await.map_err(Cause::of::<T>)?;
            let kept = steps.into_iter().flatten().filter(|(level, _)| !level.is_undone());
            Ok(Settled { value, steps: kept.map(|(_, step)| step).collect() })
        }
    }

    pub fn commit_failed(error: Box<dyn Error + Send + Sync>) -> Gone {
        Cause::CantCommit(error.into()).of::<T>()
    }
}

async fn wait_for_users<T>(slot: &Slot<T>) -> Result<(), Cause> {
    let mut grace = pin!(sleep(GRACE));
    poll_fn(|cx| {
        let verdict = slot.state().commit.as_ref().map(|commit| commit.users.verdict(cx.waker()));
        match verdict {
            None | Some(Verdict::AllFinished) => Poll::Ready(Ok(())),
            Some(Verdict::StillRunning(_)) if grace.as_mut().poll(cx).is_pending() => Poll::Pending,
            Some(Verdict::StillRunning(site) | Verdict::CutShort(site)) => {
                Poll::Ready(Err(Cause::UnfinishedTask(site)))
            }
        }
    })
    .await
}

/// A stretch of work that has the value to itself, and may be undone: a savepoint.
///
/// If it is dropped before it has ended, the value is poisoned.
pub struct Section<T> {
    inner: Owned<T>,
    site: Site,
    _turn: Turn,
}

impl<T: Send + 'static> Section<T> {
    pub async fn start(outer: &Owned<T>, site: Site) -> Result<Self, Gone> {
        let (_turn, level) = outer.turn(site, Waiter::Async).await.map_err(Cause::of::<T>)?;
        let inner = Owned { slot: outer.slot.clone(), level: Arc::new(Level::inside(level, site)) };
        Ok(Self { inner, site, _turn })
    }

    /// The handle to install around the work.
    pub fn handle(&self) -> Owned<T> {
        self.inner.clone()
    }

    /// How many sections this one is in, itself included.
    pub fn depth(&self) -> usize {
        let levels = std::iter::successors(Some(&self.inner.level), |level| {
            level.outer.as_ref().map(|(outer, _)| outer)
        });
        levels.count() - 1
    }

    /// The after-commit steps that the work added are dropped unless it `is_kept`.
    pub fn end(self, is_kept: bool) {
        self.inner.level.is_kept.get_or_init(|| is_kept);
    }
}

impl<T> Drop for Section<T> {
    fn drop(&mut self) {
        if self.inner.level.is_kept.set(false).is_ok() {
            self.inner.slot.close(Cause::UnfinishedSection(self.site));
        }
    }
}

macro_rules! opaque_debug {
    ($($name:ident $(<$value:ident>)?),*) => {$(
        impl$(<$value>)? fmt::Debug for $name$(<$value>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque_debug!(Supervisor, Settled<T>, Section<T>);
