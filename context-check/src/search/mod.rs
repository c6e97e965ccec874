//! Runs a program in the abstract, from `main` or its tests, and finds the reads that miss.
//!
//! It keeps only which types the context has, and a few kinds of token: `dyn` values, captures,
//! snapshots, layers and routes. Every branch is taken, except those that `try_get` rules out.

mod blame;
mod calls;
mod context;
mod indirect;
mod interned;
mod judge;
mod limits;
mod marks;
mod memory;
mod messages;
mod pass;
mod provenance;
mod servers;
mod snapshots;
mod strays;
mod trail;
mod value;
mod walk;

use rustc_hash::FxHashSet;

pub use blame::{Cause, Fault, Step};
use context::{Context, Kind};
pub use judge::Judge;
use pass::{Knowledge, Pass};

use crate::graph::{FunctionId, Graph};

/// Each pass follows a value through one more channel.
const MOST_PASSES: usize = 12;

#[derive(Debug)]
pub struct Searched {
    pub faults: Vec<Fault>,
    /// Whether it ran out of visits, and went over the rest with little known.
    pub gave_up: bool,
    /// The functions whose code was run, of those that matter.
    pub visited: FxHashSet<FunctionId>,
}

pub fn search(graph: &Graph<'_>, roots: &[FunctionId], judge: &dyn Judge) -> Searched {
    let mut pass = Pass::new(graph, judge, Knowledge::default());
    for passes_left in (0..MOST_PASSES).rev() {
        for root in roots.iter().filter(|root| graph.matters(**root)) {
            pass.visit_from(None, Context::empty(Kind::Root).into(), *root, &[]);
        }
        if (pass.finish() && !pass.note_strays()) || passes_left == 0 || pass.limits.is_spent() {
            break;
        }
        pass = Pass::new(graph, judge, pass.known);
    }
    pass.call_strays();
    Searched {
        faults: blame::faults(graph, &pass.trail, judge),
        gave_up: pass.limits.is_spent(),
        visited: pass.trail.visits.iter().map(|visit| visit.function).collect(),
    }
}
