//! Where an owned value is kept between locks.

use std::error::Error;
use std::future::Future;
use std::mem;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::error::{Cause, Site};
use super::turns::{lock, Level};
use super::users::Users;

/// How long a lock waits while one guard stays out.
pub(super) const LOCK_WAIT: Duration = Duration::from_secs(10);

pub(super) type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// Makes the value when it is first locked. A lock that is cancelled leaves it for the next.
pub type Beginning<T> = BoxFuture<Result<T, Box<dyn Error + Send + Sync>>>;

pub(super) enum Content<T> {
    Value(T),
    /// The mutex is never locked. It only keeps a guard `Sync`.
    NotBegun(Mutex<Beginning<T>>),
}

impl<T> Content<T> {
    pub(super) fn into_value(self) -> Option<T> {
        match self {
            Self::Value(value) => Some(value),
            Self::NotBegun(_) => None,
        }
    }

    /// Makes the value, unless that has been done.
    pub(super) async fn begin(&mut self) -> Result<(), Cause> {
        if let Self::NotBegun(beginning) = self {
            let beginning = beginning.get_mut().unwrap_or_else(PoisonError::into_inner);
            *self = Self::Value(beginning.await.map_err(|error| Cause::CantBegin(error.into()))?);
        }
        Ok(())
    }
}

pub(super) enum Whereabouts<T> {
    Here(Content<T>),
    /// A guard has it, which was taken at this place in the user's code.
    Lent(Site),
    Gone(Cause),
}

/// Fails if the current value of some type is not the one that the owned value is tied to.
pub(super) type Tie = Arc<dyn Fn() -> Result<(), Cause> + Send + Sync>;

/// What a value needs only if something will commit it.
pub(super) struct Commit {
    pub(super) users: Users,
    /// The after-commit steps, each with the savepoint level that added it, so that a step can be
    /// undone with its savepoint. `None` once the owner's future has finished.
    pub(super) steps: Option<Vec<(Arc<Level>, BoxFuture<()>)>>,
}

pub(super) struct State<T> {
    pub(super) content: Whereabouts<T>,
    pub(super) ties: Vec<Tie>,
    pub(super) commit: Option<Commit>,
    /// A waiter that sees this grow knows that the value is changing hands.
    pub(super) times_lent: u64,
}

pub(super) struct Slot<T> {
    state: Mutex<State<T>>,
    pub(super) lock_wait: Duration,
}

impl<T> Slot<T> {
    pub(super) fn new(content: Content<T>, commit: Option<Commit>, lock_wait: Duration) -> Self {
        let content = Whereabouts::Here(content);
        Self {
            state: Mutex::new(State { content, ties: Vec::new(), commit, times_lent: 0 }),
            lock_wait,
        }
    }

    /// No user code runs under this lock, so nothing of the user's may be dropped under it either.
    pub(super) fn state(&self) -> MutexGuard<'_, State<T>> {
        lock(&self.state)
    }

    /// Notes that the running code uses the value, so that a commit waits for that code to finish.
    pub(super) fn note_user(&self, site: Site) -> Result<(), Cause> {
        let mut state = self.state();
        let is_gone = matches!(state.content, Whereabouts::Gone(_));
        let Some(commit) = &mut state.commit else { return Ok(()) };
        if is_gone {
            if commit.steps.is_none() {
                commit.users.too_late = Some(site);
            }
            return Ok(());
        }
        let noted = commit.users.add_current(site);
        drop(state);
        noted.inspect_err(|cause| drop(self.close(cause.clone())))
    }

    /// How often the value has been lent, if it is still to be had.
    pub(super) fn times_lent(&self) -> Result<u64, Cause> {
        let state = self.state();
        match &state.content {
            Whereabouts::Gone(cause) => Err(cause.clone()),
            _ => Ok(state.times_lent),
        }
    }

    pub(super) fn lend(&self, site: Site) -> Result<Content<T>, Cause> {
        let mut state = self.state();
        match mem::replace(&mut state.content, Whereabouts::Lent(site)) {
            Whereabouts::Here(content) => {
                state.times_lent += 1;
                Ok(content)
            }
            Whereabouts::Lent(holder) => {
                state.content = Whereabouts::Lent(holder);
                Err(Cause::HeldByCaller(holder))
            }
            Whereabouts::Gone(cause) => {
                state.content = Whereabouts::Gone(cause.clone());
                Err(cause)
            }
        }
    }

    /// Lets the guard that is out keep the value, unless that would leave steps with no commit to
    /// follow.
    pub(super) fn give_away(&self) -> Result<(), Cause> {
        let mut state = self.state();
        let mut steps = state.commit.iter().flat_map(|commit| &commit.steps).flatten();
        if steps.any(|(level, _)| !level.is_undone()) {
            return Err(Cause::HasSteps);
        }
        if let Whereabouts::Lent(_) = state.content {
            state.content = Whereabouts::Gone(Cause::Ended);
        }
        Ok(())
    }

    /// Drops `content` instead, if the slot was closed meanwhile.
    pub(super) fn give_back(&self, content: Content<T>) {
        let mut state = self.state();
        if let Whereabouts::Lent(_) = state.content {
            state.content = Whereabouts::Here(content);
        }
    }

    /// Refuses all further locks, and returns where the value was. An earlier cause is kept.
    pub(super) fn close(&self, cause: Cause) -> Whereabouts<T> {
        let mut state = self.state();
        match &state.content {
            Whereabouts::Gone(earlier) => Whereabouts::Gone(earlier.clone()),
            _ => mem::replace(&mut state.content, Whereabouts::Gone(cause)),
        }
    }

    /// Closes the slot and drops all that it holds, some of which may hold the context in a cycle.
    pub(super) fn end(&self) {
        let _content = self.close(Cause::Ended);
        let _held = {
            let mut state = self.state();
            let steps = state.commit.as_mut().and_then(|commit| commit.steps.take());
            (mem::take(&mut state.ties), steps)
        };
    }
}
