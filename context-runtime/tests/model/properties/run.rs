//! One run of a program: its context types, and what it has read.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use context_runtime::{entry_context, try_get};

use super::program::Value;
use crate::types::{for_type, TYPES};

/// The id of the value that was found, for each type.
pub type Seen = [Option<usize>; TYPES];
/// By the number of the read.
pub type Reads = BTreeMap<usize, Seen>;

pub struct Installed<const TYPE: usize>(pub usize);

/// Only has to be there for a function to be annotated.
pub struct Unused;

/// All unfinished work holds a clone, which is how the end of a run is known.
#[derive(Clone)]
pub struct Run<Spawner>(Arc<(Spawner, Mutex<Reads>)>);

impl<Spawner> Run<Spawner> {
    pub fn new(spawner: Spawner) -> Self {
        Self(Arc::new((spawner, Mutex::default())))
    }

    pub fn spawner(&self) -> &Spawner {
        &self.0 .0
    }

    pub fn read(&self, number: usize) {
        let seen = std::array::from_fn(
            |slot| for_type!(TYPE = slot => try_get::<Installed<TYPE>>().map(|value| value.0)),
        );
        self.0 .1.lock().unwrap().insert(number, seen);
    }

    pub fn is_over(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    pub fn reads(&self) -> Reads {
        self.0 .1.lock().unwrap().clone()
    }
}

/// No program descends from the request that has this value. Their own ids start at one.
const BYSTANDER: usize = 0;

/// A request that drives an executor or helps a pool, and so has others' work run inside it.
#[entry_context(init: Installed<0> = Installed(BYSTANDER))]
pub fn as_bystander(drive: impl FnOnce()) {
    drive();
}

/// Makes some work in an entry that installs `value`, and returns the work.
pub fn made_in_entry<W>(value: Value, make: impl FnOnce() -> W) -> W {
    #[entry_context(init = value)]
    fn entry<const TYPE: usize, W>(value: Installed<TYPE>, make: impl FnOnce() -> W) -> W {
        make()
    }

    for_type!(TYPE = value.slot => entry(Installed::<TYPE>(value.id), make))
}
