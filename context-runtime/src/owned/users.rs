//! Which tasks have used a value that will be committed, and whether each has finished.
//!
//! tokio can't say whether a task is still running, but a task that inherited the context drops the
//! carried thread-locals when it ends. So one of those is a `Token`, whose `Life` outlasts it. A task
//! that did not inherit was handed a handle, and is taken to run for as long as that handle lives.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::Arc;

use super::error::Site;
use super::stalls::Runner;
use crate::carry::carry_and_tell;

/// How many values there have been to commit. It tells a task that one of them started from a
/// worker that was there before.
static GENERATION: AtomicU64 = AtomicU64::new(0);

pub(super) struct Life {
    generation: u64,
    has_ended: AtomicBool,
    was_cut_short: AtomicBool,
}

/// Ends its life when it is dropped. The default has none.
#[derive(Default)]
pub(super) struct Token(Option<Arc<Life>>);

impl Token {
    pub(super) fn new() -> Self {
        Self(Some(Life::new()))
    }

    fn cut_short(&self) {
        if let Some(life) = &self.0 {
            life.was_cut_short.store(true, SeqCst);
        }
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.cut_short();
        }
        if let Some(life) = &self.0 {
            life.has_ended.store(true, SeqCst);
        }
    }
}

thread_local! {
    /// The work that this thread is in the middle of, outermost first.
    static RUNNING: RefCell<Vec<(Runner, Arc<Life>)>> = const { RefCell::new(Vec::new()) };
}

/// Takes a life off `RUNNING` when it is dropped.
pub(super) struct Running(Arc<Life>);

impl Life {
    fn new() -> Arc<Self> {
        let generation = GENERATION.load(SeqCst);
        Arc::new(Self { generation, has_ended: false.into(), was_cut_short: false.into() })
    }

    pub(super) fn enter(self: &Arc<Self>) -> Running {
        let entry = (Runner::current(), self.clone());
        let _thread_may_be_ending = RUNNING.try_with(|running| running.borrow_mut().push(entry));
        Running(self.clone())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.was_cut_short.store(true, SeqCst);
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

/// Each user is listed with the place where it first locked the value.
pub(super) struct Users {
    /// The owner's own future, which is no user: it has finished by the time of the commit.
    home: Arc<Life>,
    by_address: HashMap<usize, (Arc<Life>, Site)>,
    /// A task that has no context used a `Ref` to the installed handle.
    through_ref: Option<Site>,
    /// A lock came after the owner's future had finished.
    pub(super) too_late: Option<Site>,
}

impl Users {
    pub(super) fn new() -> Self {
        carry_and_tell(Token::new, |token| token.0.as_ref().map(Life::enter), Token::cut_short);
        GENERATION.fetch_add(1, SeqCst);
        Self { home: Life::new(), by_address: HashMap::new(), through_ref: None, too_late: None }
    }

    pub(super) fn home(&self) -> Arc<Life> {
        self.home.clone()
    }

    /// Notes that the running code locks the value through a handle that has `token`.
    pub(super) fn add_current(&mut self, token: &Token, is_in_context: bool, site: Site) {
        let runner = Runner::current();
        let own_work = |running: &RefCell<Vec<(Runner, Arc<Life>)>>| {
            let running = running.borrow();
            let own = running.iter().filter(|(by, _)| *by == runner).map(|(_, life)| life);
            let mut own = own.filter(|life| life.generation >= self.home.generation);
            match own.clone().find(|life| Arc::ptr_eq(life, &self.home)) {
                Some(home) => Some(home.clone()),
                // A thread of a pool runs unrelated jobs inside one another.
                None if matches!(runner, Runner::Thread(_)) => own.next_back().cloned(),
                None => own.next().cloned(),
            }
        };
        let life = match RUNNING.try_with(own_work).ok().flatten() {
            Some(life) if Arc::ptr_eq(&life, &self.home) => return,
            Some(life) if is_in_context => Some(life),
            _ => token.0.clone(),
        };
        match life {
            Some(life) => {
                _ = self.by_address.entry(Arc::as_ptr(&life).addr()).or_insert((life, site))
            }
            None => self.through_ref = self.through_ref.or(Some(site)),
        }
    }

    pub(super) fn verdict(&self, is_a_ref_out: bool) -> Verdict {
        let first = |is_so: fn(&Life) -> bool| {
            self.by_address.values().find(|(life, _)| is_so(life)).map(|(_, site)| *site)
        };
        // A task is marked as cut short before it ends, so this must be read first.
        let running = first(|life| !life.has_ended.load(SeqCst));
        if let Some(site) = first(|life| life.was_cut_short.load(SeqCst)).or(self.too_late) {
            return Verdict::CutShort(site);
        }
        let running = running.or(self.through_ref.filter(|_| is_a_ref_out));
        running.map_or(Verdict::AllFinished, Verdict::StillRunning)
    }
}
