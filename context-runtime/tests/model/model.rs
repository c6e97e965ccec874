//! The rule of what code sees, with arrays and `Arc`s in place of frames and counts.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

use crate::types::TYPES;

/// A value's id. The real value should be alive exactly as long as this is.
pub type Token = Arc<usize>;
pub type Values = [Option<Token>; TYPES];

#[derive(Clone, Default)]
pub struct Context {
    pub values: Values,
    /// When the scope started, or when the work was spawned.
    since: u64,
    is_chosen: bool,
}

thread_local!(static CURRENT: RefCell<Context> = RefCell::default());

fn tick() -> u64 {
    static CLOCK: AtomicU64 = AtomicU64::new(1);
    CLOCK.fetch_add(1, Relaxed)
}

impl Context {
    pub fn now() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    fn chosen(values: Values) -> Self {
        Self { values, since: tick(), is_chosen: true }
    }

    fn inherited() -> Self {
        Self { values: Self::now().values, since: tick(), is_chosen: false }
    }

    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(Context);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(std::mem::take(&mut self.0));
            }
        }

        let _restore = Restore(CURRENT.replace(self));
        work()
    }
}

pub struct Added {
    pub slot: usize,
    pub token: Token,
    /// An entry installs in its body, so not if it is dropped unpolled.
    pub is_entry: bool,
    pub isolates: bool,
}

/// A scope settles its context when it is first used.
pub enum Scope {
    Adding(Added),
    Exactly(Values),
    Task(Context),
    Job(Context),
    Started(Context),
}

impl Scope {
    pub fn task() -> Self {
        Self::Task(Context::inherited())
    }

    pub fn job() -> Self {
        Self::Job(Context::inherited())
    }

    fn settled(&self, dropping: bool) -> Context {
        let around = Context::now();
        match self {
            Self::Adding(added) if added.is_entry && dropping => Context::chosen(around.values),
            Self::Adding(Added { slot, token, isolates, .. }) => {
                let mut values = if *isolates { Values::default() } else { around.values };
                values[*slot] = Some(token.clone());
                Context::chosen(values)
            }
            Self::Exactly(values) => Context::chosen(values.clone()),
            Self::Task(own) | Self::Job(own) if around.since > own.since => around,
            Self::Job(_) if around.is_chosen => around,
            Self::Task(own) | Self::Job(own) | Self::Started(own) => own.clone(),
        }
    }

    pub fn run<R>(&mut self, dropping: bool, work: impl FnOnce() -> R) -> R {
        let context = self.settled(dropping);
        // A job decides anew for each call, and so keeps its own context.
        if !matches!(self, Self::Job(_)) {
            *self = Self::Started(context.clone());
        }
        context.run(work)
    }
}
