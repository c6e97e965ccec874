//! The rules of what code sees, with arrays and `Arc`s in place of frames, counts and links.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

use crate::types::TYPES;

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

#[derive(Clone)]
struct OpenScope {
    place: Place,
    made_in: Place,
    effect: Effect,
}

#[derive(Clone, Default)]
struct Thread {
    context: Context,
    open: Vec<OpenScope>,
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

    /// The current scope covers where it was made, and so on through each maker that is open.
    fn covering(&self, place: &Place) -> Option<Effect> {
        self.open.last().filter(|innermost| innermost.place == self.context.place)?;
        let (mut maker, mut effect) = (&self.context.place, Effect::Extends);
        for scope in self.open.iter().rev() {
            if scope.place == *maker {
                (maker, effect) = (&scope.made_in, effect.max(scope.effect));
                if maker == place {
                    return Some(effect);
                }
            }
        }
        None
    }

    /// The thread as it is for code that captured `own`.
    fn entering(mut self, own: &Context) -> Self {
        if own.place == self.context.place {
            return self;
        }
        match self.covering(&own.place) {
            None => self.context = own.clone(),
            Some(Effect::Isolates) => self.lay_over(own),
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
            self.open.last_mut().expect("a scope covers it").place = place.clone();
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

    /// How a pool's job runs: as if no scope were open beneath it.
    pub fn restore<R>(&self, work: impl FnOnce() -> R) -> R {
        Thread { context: self.clone(), open: Vec::new() }.run(work)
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

    pub fn in_current_context() -> Self {
        Self { effect: Effect::Extends, ..Self::fixed(Context::now().values) }
    }

    /// A task or thread goes on in its spawner's place.
    pub fn spawned() -> Self {
        Self { context: Context::now(), ..Self::in_current_context() }
    }

    /// What is left of a spawn that has let go of its context.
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
        let thread = Thread::now();
        let mut values = match thread.covering(&self.made_in) {
            Some(_) => thread.entering(&self.context).context.values,
            None => self.context.values.clone(),
        };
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
        let (place, made_in) = (self.context.place.clone(), self.made_in.clone());
        let mut open = Thread::now().open;
        open.push(OpenScope { place, made_in, effect: self.effect });
        Thread { context: self.context.clone(), open }.run(work)
    }
}
