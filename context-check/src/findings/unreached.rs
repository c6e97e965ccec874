//! The guard against a search that goes blind: a function of the user's that can run, and that
//! leads to a required read, is either visited or reported.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Searched;
use crate::engine::Action;
use crate::graph::{FunctionId, Hints};

/// A function that leads to a read.
#[derive(Debug)]
pub struct Unreached {
    pub function: FunctionId,
    pub types: BTreeSet<String>,
}

impl Searched<'_> {
    /// The outermost of the functions that the search never got to.
    pub fn unreached(self) -> Vec<Unreached> {
        let accounted = self.accounted_for();
        let is_missed = |it: &FunctionId| self.graph.surely_reads(*it) && !accounted.contains(it);
        let missed: Vec<FunctionId> = self
            .graph
            .live
            .iter()
            .copied()
            .filter(|it| is_missed(it) && self.models.is_users(*it))
            .collect();
        // Report only the outermost of the missed functions, and not those that it calls. Of
        // functions that call each other, the first is reported.
        let mut covered = FxHashSet::default();
        let mut outermost = Vec::new();
        for function in missed {
            if !covered.contains(&function) {
                let beneath = self.called_by(vec![function]);
                outermost.retain(|earlier: &Unreached| !beneath.contains(&earlier.function));
                let types = beneath.iter().filter_map(|it| self.models.required_by(*it)).collect();
                outermost.push(Unreached { function, types });
                covered.extend(beneath);
            }
        }
        outermost
    }

    /// Every type that the program can require.
    pub fn required_types(self) -> BTreeSet<String> {
        let readers = self.graph.live.iter().filter(|it| self.graph.surely_reads(**it));
        readers.filter_map(|it| self.models.required_by(*it)).collect()
    }

    /// The functions that were visited, and the other methods of each `dyn` value that was made.
    /// Those seem to run only because some call has their type, and the value never got there.
    fn accounted_for(self) -> FxHashSet<FunctionId> {
        let made = self.trace.steps().filter_map(|(_, event)| match event.action {
            Action::Make(token) => token.code(),
            _ => None,
        });
        let mut accounted: FxHashSet<FunctionId> =
            self.trace.live.iter().map(|it| self.trace.visits[*it].function).collect();
        let methods = made.flat_map(|code| code.get().functions()).map(|(_, function)| function);
        let unused = methods.filter(|it| !accounted.contains(it)).collect();
        accounted.extend(self.called_by(unused));
        accounted
    }

    /// The functions, and what they lead to on the way to a read.
    fn called_by(self, mut pending: Vec<FunctionId>) -> FxHashSet<FunctionId> {
        let (program, mut found) = (self.graph.program, FxHashSet::default());
        while let Some(function) = pending.pop() {
            if self.graph.matters(function) && found.insert(function) {
                pending.extend(program.calls(function));
                pending.extend(
                    program
                        .mentions(function)
                        .iter()
                        .flat_map(|it| it.functions())
                        .map(|(_, it)| it),
                );
            }
        }
        found
    }
}
