//! Which tasks have used a value that will be committed, and whether each has finished.
//!
//! tokio tells only the holder of a `JoinHandle` how a task ended. But work that inherits the context,
//! or is bound to it, takes the carried thread-locals along and drops them when it ends. So one of
//! those is a `Token`, which records in a `Life` how its work ended. Other tasks may not use the
//! value, because one that was aborted half-way would look just like one that had finished.

use std::cell::RefCell;
use std::collections::HashMap;
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Once};
use std::task::Waker;

use super::error::{Cause, Site};
use super::stalls::Runner;
use super::turns::lock;
use crate::carry::carry_and_tell;

/// How many values there have been to commit. It tells work that began after one of them was made
/// from a worker that was there before, which no commit should wait for.
static GENERATION: AtomicU64 = AtomicU64::new(0);

/// What is known of one task, job or bound future. The default stands for an owner's own future.
#[derive(Default)]
pub(super) struct Life {
    generation: u64,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The work has ended when none is left.
    tokens: usize,
    was_cut_short: bool,
    /// The task has let its spawner's context go, as an `isolate` worker does.
    stands_apart: bool,
    /// The commits that wait for any of this to change.
    waiting: Vec<Waker>,
}

/// Held by the work whose life it is. The default has no life.
#[derive(Default)]
struct Token(Option<Arc<Life>>);

impl Token {
    fn new() -> Self {
        let progress = Mutex::new(Progress { tokens: 1, ..Progress::default() });
        Self(Some(Arc::new(Life { generation: GENERATION.load(SeqCst), progress })))
    }

    fn update(&self, change: fn(&mut Progress)) {
        if let Some(life) = &self.0 {
            life.update(change);
        }
    }

    fn cut_short(&self) {
        self.update(|progress| progress.was_cut_short = true);
    }

    /// Returns the token that a task keeps when it drops its other thread-locals and goes on.
    fn stand_apart(&self) -> Option<Self> {
        self.update(|progress| {
            progress.stands_apart = true;
            progress.tokens += 1;
        });
        Some(Self(self.0.clone()))
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.update(|progress| {
            progress.was_cut_short |= std::thread::panicking();
            progress.tokens -= 1;
        });
    }
}

thread_local! {
    /// The work that this thread is in the middle of, outermost first.
    static RUNNING: RefCell<Vec<(Runner, Arc<Life>)>> = const { RefCell::new(Vec::new()) };
}

/// Takes a life off `RUNNING` when it is dropped.
pub(super) struct Running(Arc<Life>);

impl Life {
    pub(super) fn enter(self: &Arc<Self>) -> Running {
        let entry = (Runner::current(), self.clone());
        let _thread_may_be_ending = RUNNING.try_with(|running| running.borrow_mut().push(entry));
        Running(self.clone())
    }

    fn update(&self, change: fn(&mut Progress)) {
        let mut progress = lock(&self.progress);
        change(&mut progress);
        let waiting = mem::take(&mut progress.waiting);
        drop(progress);
        waiting.into_iter().for_each(Waker::wake);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.update(|progress| progress.was_cut_short = true);
        }
        let _thread_may_be_ending = RUNNING.try_with(|running| {
            let mut running = running.borrow_mut();
            let own = running.iter().rposition(|(_, life)| Arc::ptr_eq(life, &self.0));
            own.map(|index| running.remove(index))
        });
    }
}

pub(super) enum Verdict {
    AllFinished,
    StillRunning(Site),
    CutShort(Site),
}

/// Code that has locked the value.
struct User {
    /// The work that the code was part of, outermost first: say a task, and a bound future in it.
    lives: Vec<Arc<Life>>,
    /// Where it first locked.
    site: Site,
}

impl User {
    /// The outermost work is what must finish. A task that stands apart is passed over if there is
    /// work inside it, since it is then a worker that runs one job after another.
    fn verdict(&self, on_change: &Waker) -> Verdict {
        for (index, life) in self.lives.iter().enumerate() {
            let mut progress = lock(&life.progress);
            if progress.stands_apart && index + 1 < self.lives.len() {
                continue;
            }
            if progress.was_cut_short {
                return Verdict::CutShort(self.site);
            }
            if progress.tokens == 0 {
                break;
            }
            if !progress.waiting.iter().any(|known| known.will_wake(on_change)) {
                progress.waiting.push(on_change.clone());
            }
            return Verdict::StillRunning(self.site);
        }
        Verdict::AllFinished
    }
}

pub(super) struct Users {
    /// The owner's own future, which is no user: it has finished by the time of the commit.
    home: Arc<Life>,
    generation: u64,
    /// By the addresses of each user's lives.
    users: HashMap<Vec<usize>, User>,
    /// A lock came after the owner's future had finished.
    pub(super) too_late: Option<Site>,
}

impl Users {
    pub(super) fn new() -> Self {
        static CARRY_TOKENS: Once = Once::new();
        CARRY_TOKENS.call_once(|| {
            let enter = |token: &Token| token.0.as_ref().map(Life::enter);
            carry_and_tell(Token::new, enter, Token::cut_short, Token::stand_apart);
        });
        let generation = GENERATION.fetch_add(1, SeqCst) + 1;
        Self { home: Arc::default(), generation, users: HashMap::new(), too_late: None }
    }

    pub(super) fn home(&self) -> Arc<Life> {
        self.home.clone()
    }

    /// Notes that the running code uses the value. Fails if its end could not be seen.
    pub(super) fn add_current(&mut self, site: Site) -> Result<(), Cause> {
        let runner = Runner::current();
        let lives_unless_home = |running: &RefCell<Vec<(Runner, Arc<Life>)>>| {
            let running = running.borrow();
            let own = running.iter().filter(|(by, _)| *by == runner).map(|(_, life)| life);
            if own.clone().any(|life| Arc::ptr_eq(life, &self.home)) {
                return None;
            }
            let mut own = own.filter(|life| life.generation >= self.generation).cloned();
            // A thread of a pool runs unrelated jobs inside one another.
            let is_thread = matches!(runner, Runner::Thread(_));
            Some(if is_thread { Vec::from_iter(own.next_back()) } else { own.collect() })
        };
        let Some(lives) = RUNNING.try_with(lives_unless_home).unwrap_or(Some(Vec::new())) else {
            return Ok(());
        };
        if lives.is_empty() {
            return Err(Cause::UnknownTask(site));
        }
        let addresses = lives.iter().map(|life| Arc::as_ptr(life).addr()).collect();
        self.users.entry(addresses).or_insert(User { lives, site });
        Ok(())
    }

    /// If a user is still running, `on_change` is woken when that may have changed.
    pub(super) fn verdict(&self, on_change: &Waker) -> Verdict {
        let mut verdicts = self.users.values().map(|user| user.verdict(on_change));
        let unfinished = || verdicts.find(|verdict| !matches!(verdict, Verdict::AllFinished));
        self.too_late.map(Verdict::CutShort).or_else(unfinished).unwrap_or(Verdict::AllFinished)
    }
}
