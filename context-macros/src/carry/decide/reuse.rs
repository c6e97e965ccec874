//! Closures that are put in a variable, whose uses show how they must hold a capture.

use std::mem;

use super::position::{Position, Site, Usage};
use super::regions::{self, Chance};
use super::state::Decider;
use super::variables::{Kind, Use, Variable};
use crate::carry::decisions::{BodyId, Entrance, Hold, Joining, Pool, Step};

impl Decider<'_> {
    /// The last first, since a closure is copied along with any later one that has taken it.
    pub(super) fn decide_named_closures(&mut self) {
        let variables = mem::take(&mut self.variables.all);
        for variable in variables.iter().rev() {
            if let Kind::Closure { id, is_mut } = variable.kind {
                self.facts[id].copied = self.chance_of_copy(variable);
                self.decide_named(id, is_mut, variable);
            }
        }
        self.variables.all = variables;
    }

    /// The `move` closures and blocks around a use, innermost first.
    fn takers(&self, used: &Use, variable: &Variable) -> impl Iterator<Item = (usize, BodyId)> {
        self.regions.between(used.region, variable.region).filter_map(|(region, kind)| match kind {
            regions::Kind::Deferred { body, .. } if self.decisions.bodies[body].is_move => {
                Some((self.regions.parent(region), body))
            }
            _ => None,
        })
    }

    /// Whether it is used after a move, and so is `Copy`.
    fn chance_of_copy(&self, variable: &Variable) -> Chance {
        // Comparing each use with the first and the last move alone keeps this linear.
        let (mut copied, mut moves, mut last_taker) = (Chance::No, [None; 2], None);
        for used in &variable.uses {
            let taker = self.takers(used, variable).next().filter(|_| !is_passed(used));
            // A closure takes a variable once, however often it calls it.
            if mem::replace(&mut last_taker, taker) == taker && taker.is_some() {
                continue;
            }
            let moved_in =
                taker.map(|(region, _)| region).or(is_passed(used).then_some(used.region));
            let follows = moves.iter().flatten().map(|it| self.regions.reaches(*it, used.region));
            let repeats = moved_in.map(|it| self.regions.repeats(it, variable.region));
            let with_taker = self.takers(used, variable).map(|(_, body)| self.facts[body].copied);
            copied = follows.chain(repeats).chain(with_taker).fold(copied, Chance::max);
            moves = [moves[0].or(moved_in), moved_in.or(moves[1])];
        }
        copied
    }

    fn decide_named(&mut self, id: BodyId, is_mut: bool, variable: &Variable) {
        let uses = || variable.uses.iter();
        let moves =
            || uses().filter(|it| is_passed(it) || self.takers(it, variable).next().is_some());
        let is_within = |wanted| {
            let mut around = uses().flat_map(|it| self.regions.between(it.region, variable.region));
            around.any(|(_, kind)| kind == wanted)
        };
        let entrance = Entrance {
            pool: uses().filter_map(|it| it.at.entrance.pool).max(),
            is_spawned: uses().any(|it| it.at.entrance.is_spawned),
        };
        let (is_job, is_spawned) =
            (entrance.pool >= Some(Pool::NamedLikeSpawn), is_within(regions::Kind::Spawn));
        let (owns, copied) = (self.can_be_move(id), self.facts[id].copied);
        let (is_copied, escapes) =
            (copied == Chance::Surely, owns && (is_spawned || is_within(regions::Kind::Escape)));

        // Where it is unknown whether the closure is moved, a copy will do if nothing can change it.
        let is_constant = !is_mut || self.facts[id].captured.is_empty();
        let step = |used: &Use| {
            let (node, how) = match used.at.usage {
                Usage::Moved => (used.node?, Joining::AsWritten),
                Usage::Lent(whole) if used.body == variable.body => {
                    (used.node.and(Some(whole))?, Joining::Lent(0))
                }
                Usage::Cloned(whole) | Usage::Called(whole) | Usage::Lent(whole) => {
                    (used.node.and(Some(whole))?, Joining::AsWritten)
                }
                Usage::Read | Usage::Renamed | Usage::Unknown => {
                    (used.node.filter(|_| is_copied && is_constant)?, Joining::Copied)
                }
            };
            Some((node, used.body, how))
        };
        let steps: Option<Vec<_>> =
            uses().filter(|it| it.at.usage != Usage::Renamed).map(step).collect();
        let can_separate = owns && copied > Chance::No && steps.is_some();
        let is_cloned = uses().any(|it| matches!(it.at.usage, Usage::Cloned(_) | Usage::Renamed));
        // A callee may need a value that it is given to be `Copy`, which only a borrower is.
        let must_stay_copy = match can_separate {
            true => is_copied && !escapes && uses().any(is_passed),
            false => is_copied && !(escapes && is_cloned),
        };
        let borrows =
            must_stay_copy || (is_job && !is_spawned) || !(escapes || moves().next().is_some());
        let site = if is_job || is_spawned { Site::Escaping } else { Site::Stored };
        let in_macro = self.facts[id].in_unknown_macro;
        let hold = match borrows {
            true if in_macro && moves().all(|it| it.at.is_used_up) => Hold::BorrowNearer,
            true if in_macro && owns && is_job && !is_copied => Hold::Move,
            true => Hold::Borrow,
            false if can_separate => Hold::Separate,
            false => self.hold(id, site),
        };

        self.carry(id, hold, Position { entrance, ..Position::at(site) });
        self.decisions.bodies[id].name = Some(variable.name.clone());
        let is_separate = self.decisions.bodies[id].carry.is_some() && hold == Hold::Separate;
        for (node, from, mut how) in steps.filter(|_| is_separate).into_iter().flatten() {
            if let Joining::Lent(loan) = &mut how {
                *loan = self.decisions.bodies[id].loans;
                self.decisions.bodies[id].loans += 1;
            }
            let step = Step::Use { closure: id, from, how };
            self.decisions.steps.entry(node).or_default().insert(0, step);
            let mut body = from;
            while body != variable.body {
                self.decisions.bodies[body].inherits.insert(id);
                body = self.decisions.bodies[body].parent;
            }
        }
    }
}

fn is_passed(used: &Use) -> bool {
    matches!(used.at.usage, Usage::Moved | Usage::Cloned(_) | Usage::Unknown)
}
