//! The rules of what code sees, with arrays and `Arc`s in place of frames, counts and links.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

pub const TYPES: usize = 4;

/// A value's id. The real value should be alive exactly as long as this is.
pub type Token = Arc<usize>;
pub type Values = [Option<Token>; TYPES];

/// One opening of a scope.
#[derive(Clone, Default, PartialEq)]
enum Place {
    #[default]
    Outside,
    Scope(u64),
    /// Where an `isolate` entry runs code that was captured in the second place.
    Merged(Arc<(Place, Place)>),
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Effect {
    Extends,
    Isolates,
    Replaces,
}

#[derive(Clone, Default)]
pub struct Context {
    pub values: Values,
    place: Place,
}

#[derive(Clone, Default)]
struct Thread {
    context: Context,
    /// The places that the innermost scope covers, innermost first, and where that applies.
    covered: Vec<(Place, Effect)>,
    covered_in: Place,
}

thread_local!(static THREAD: RefCell<Thread> = RefCell::default());

impl Thread {
    fn now() -> Self {
        THREAD.with_borrow(Self::clone)
    }

    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(Thread);
        impl Drop for Restore {
            fn drop(&mut self) {
                THREAD.set(std::mem::take(&mut self.0));
            }
        }

        let _restore = Restore(THREAD.replace(self));
        work()
    }

    /// `place` and the covered places outside it, or nothing if `place` is not covered.
    fn covered_from(&self, place: &Place) -> &[(Place, Effect)] {
        let start = self.covered.iter().position(|(covered, _)| covered == place);
        start.filter(|_| self.covered_in == self.context.place).map_or(&[], |n| &self.covered[n..])
    }

    /// The thread as it is for code that captured `own`.
    fn entering(mut self, own: &Context) -> Self {
        if own.place == self.context.place {
            return self;
        }
        match self.covered_from(&own.place).first() {
            None => self.context = own.clone(),
            Some((_, Effect::Isolates)) => self.lay_over(own),
            Some(_) => {}
        }
        self
    }

    fn lay_over(&mut self, own: &Context) {
        let Context { values, place } = &mut self.context;
        let merged = std::array::from_fn(|n| values[n].clone().or(own.values[n].clone()));
        if merged != *values {
            *values = merged;
            *place = Place::Merged(Arc::new((place.clone(), own.place.clone())));
            self.covered_in = place.clone();
        }
    }
}

impl Context {
    pub fn now() -> Self {
        Thread::now().context
    }

    /// How an annotated future or closure runs.
    pub fn carry<R>(&self, work: impl FnOnce() -> R) -> R {
        Thread::now().entering(self).run(work)
    }

    /// How a pool's job runs.
    pub fn restore<R>(&self, work: impl FnOnce() -> R) -> R {
        Thread { context: self.clone(), ..Thread::now() }.run(work)
    }
}

/// An explicit scope: `scope`, an entry, `bind`, `run` and so on.
pub struct Scope {
    made_in: Place,
    effect: Effect,
    context: Context,
    /// The value to add, until the first use settles what it is added to.
    pending: Option<Pending>,
}

pub struct Pending {
    pub slot: usize,
    pub token: Token,
    /// An entry installs in its body, so not if it is dropped unpolled.
    pub is_entry: bool,
}

fn fresh_place() -> Place {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    Place::Scope(NEXT.fetch_add(1, Relaxed))
}

impl Scope {
    pub fn fixed(values: Values) -> Self {
        let context = Context { values, place: fresh_place() };
        Self { made_in: Context::now().place, effect: Effect::Replaces, context, pending: None }
    }

    /// Stands between an executor and a task that brings its own context.
    pub fn barrier() -> Self {
        Self { made_in: fresh_place(), ..Self::fixed(Values::default()) }
    }

    pub fn adding(pending: Pending, effect: Effect) -> Self {
        let mut context = Context::now();
        if !pending.is_entry {
            context.values[pending.slot] = Some(pending.token.clone());
        }
        Self { made_in: context.place.clone(), effect, context, pending: Some(pending) }
    }

    fn settle(&mut self, pending: &Pending, dropping: bool) {
        let mut values = self.context.values.clone();
        let thread = Thread::now();
        if !thread.covered_from(&self.made_in).is_empty() && thread.context.place != self.made_in {
            values = thread.entering(&self.context).context.values;
        }
        if !(pending.is_entry && dropping) {
            if self.effect == Effect::Isolates {
                values = Values::default();
            }
            values[pending.slot] = Some(pending.token.clone());
        }
        self.context = Context { values, place: fresh_place() };
    }

    pub fn run<R>(&mut self, dropping: bool, work: impl FnOnce() -> R) -> R {
        if let Some(pending) = self.pending.take() {
            self.settle(&pending, dropping);
        }
        let outer = Thread::now();
        let inherited = match outer.covered.first() {
            Some((innermost, _)) if outer.context.place == self.made_in => innermost,
            _ => &self.made_in,
        };
        let mut covered = vec![(self.made_in.clone(), self.effect)];
        for (place, effect) in outer.covered_from(inherited) {
            covered.push((place.clone(), self.effect.max(*effect)));
        }
        let covered_in = self.context.place.clone();
        Thread { context: self.context.clone(), covered, covered_in }.run(work)
    }
}
