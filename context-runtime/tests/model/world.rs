//! One program's random choices, its values, and the comparisons with the model.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use context_runtime::{try_get, Snapshot};

use super::annotated::{Job, Task};
use super::model::{Context, Token, Values};
use crate::types::{for_type, TYPES};

/// How many steps a program takes before it stops growing.
const STEPS: u32 = 120;

pub struct Value<const TYPE: usize> {
    pub id: usize,
    world: World,
}

impl<const TYPE: usize> Drop for Value<TYPE> {
    fn drop(&mut self) {
        self.world.state().ledger[self.id].drops += 1;
    }
}

#[derive(Default)]
pub struct Log {
    pub lines: Vec<String>,
    pub failed: bool,
    pub reads: usize,
    pub values: usize,
}

struct Account {
    in_model: Weak<usize>,
    drops: u32,
}

/// What one part of a program has put aside for any other to use.
#[derive(Default)]
pub struct Shelf {
    pub tasks: Vec<Task>,
    pub jobs: Vec<Job>,
    pub snapshots: Vec<(Snapshot, Values)>,
}

struct State {
    random: fastrand::Rng,
    steps: u32,
    ledger: Vec<Account>,
    shelf: Shelf,
    log: Log,
}

/// Only one thread of a program runs at a time, so a seed decides everything.
#[derive(Clone)]
pub struct World(Arc<Mutex<State>>);

impl World {
    pub fn new(seed: u64) -> Self {
        let (random, shelf, log) =
            (fastrand::Rng::with_seed(seed), Shelf::default(), Log::default());
        Self(Arc::new(Mutex::new(State { random, steps: 0, ledger: Vec::new(), shelf, log })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn below(&self, end: usize) -> usize {
        self.state().random.usize(..end)
    }

    pub fn choose<T: Copy + Debug>(&self, options: &[T]) -> T {
        let choice = options[self.below(options.len())];
        self.note(format!("{choice:?}"));
        choice
    }

    pub fn note(&self, line: String) {
        let log = &mut self.state().log;
        // What follows the first difference is only noise.
        if !log.failed {
            log.lines.push(line);
        }
    }

    pub fn take_step(&self) -> bool {
        let mut state = self.state();
        state.steps += 1;
        state.steps <= STEPS
    }

    pub fn put<T>(&self, row: fn(&mut Shelf) -> &mut Vec<T>, item: T) {
        row(&mut self.state().shelf).push(item);
    }

    pub fn take<T>(&self, row: fn(&mut Shelf) -> &mut Vec<T>) -> Option<T> {
        let State { random, shelf, .. } = &mut *self.state();
        let index = random.choice(0..row(shelf).len())?;
        Some(row(shelf).swap_remove(index))
    }

    pub fn new_token(&self) -> (usize, Token) {
        let (slot, token) = (self.below(TYPES), Token::new(self.state().ledger.len()));
        self.state().ledger.push(Account { in_model: Arc::downgrade(&token), drops: 0 });
        self.note(format!("  value {token} of type {slot}"));
        (slot, token)
    }

    pub fn value<const TYPE: usize>(&self, id: usize) -> Value<TYPE> {
        Value { id, world: self.clone() }
    }

    /// Records a difference rather than panic, because programs catch panics.
    pub fn compare<T: PartialEq + Debug>(&self, what: &str, real: T, model: T) {
        if real != model {
            self.note(format!("WRONG {what}: {real:?}, but the model has {model:?}"));
            self.state().log.failed = true;
        }
    }

    pub fn check_reads(&self) {
        let real: [_; TYPES] = std::array::from_fn(
            |slot| for_type!(TYPE = slot => try_get::<Value<TYPE>>().map(|value| value.id)),
        );
        self.state().log.reads += TYPES;
        self.compare("read", real, Context::now().values.map(|token| token.map(|id| *id)));
    }

    /// A value has been dropped once if the model no longer holds it, and otherwise never.
    pub fn check_drops(&self) {
        let drops = |account: &Account| (account.drops, account.in_model.strong_count() == 0);
        let ledger: Vec<_> = self.state().ledger.iter().map(drops).collect();
        for (id, (drops, is_gone)) in ledger.into_iter().enumerate() {
            self.compare("(value, drops)", (id, drops), (id, u32::from(is_gone)));
        }
    }

    pub fn finish(self) -> Log {
        let shelf = std::mem::take(&mut self.state().shelf);
        drop(shelf);
        self.check_drops();
        let mut state = self.state();
        Log { values: state.ledger.len(), ..std::mem::take(&mut state.log) }
    }
}
