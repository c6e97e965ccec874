//! Closures that are put in a variable, whose uses show how they must hold a capture.

use std::mem;

use super::position::{Position, Site, Usage};
use super::regions::{self, Chance};
use super::state::{Decider, Facts};
use super::variables::{Kind, Use, Variable};
use crate::carry::decisions::{BodyId, Decisions, Entrance, Hold, Joining, Node, Pool, Step};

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

    /// Whether any use is inside a region of this kind.
    fn is_used_in(&self, variable: &Variable, wanted: regions::Kind) -> bool {
        let around = |used: &Use| self.regions.between(used.region, variable.region);
        variable.uses.iter().flat_map(around).any(|(_, kind)| kind == wanted)
    }

    fn decide_named(&mut self, id: BodyId, is_mut: bool, variable: &Variable) {
        let uses = || variable.uses.iter();
        let is_move = |used: &&Use| is_passed(used) || self.takers(used, variable).next().is_some();
        let pool = uses().filter_map(|it| it.at.entrance.pool).max();
        let is_job = pool >= Some(Pool::NamedLikeSpawn);
        let is_spawned = self.is_used_in(variable, regions::Kind::Spawn)
            || uses().any(|it| it.at.site == Site::Spawning);
        let Facts { copied, in_unknown_macro, ref captured, .. } = self.facts[id];
        let (can_own, is_copied) = (self.can_be_move(id), copied == Chance::Surely);
        // People clone a closure for something that keeps it.
        let is_cloned = uses().any(|it| matches!(it.at.usage, Usage::Cloned(_) | Usage::Renamed));
        let is_taken_away =
            uses().flat_map(|it| self.takers(it, variable)).any(|(_, it)| self.facts[it].escapes);
        let escapes = can_own
            && (is_spawned
                || is_cloned
                || is_taken_away
                || self.is_used_in(variable, regions::Kind::Escape));

        let can_copy = is_copied && (!is_mut || captured.is_empty());
        let joins = joins(variable, can_copy).filter(|_| can_own && copied > Chance::No);
        let may_be_no_copy = is_cloned || uses().any(|it| it.at.usage == Usage::Unknown);
        let must_be_copy = match joins {
            // A callee may need what it is given to be `Copy`, and a joined closure is not.
            Some(_) => is_copied && !escapes && uses().any(is_passed),
            // An owner can still be cloned and lent, which may be all that looked like a copy.
            None => is_copied && !(escapes && may_be_no_copy),
        };
        let stays = (is_job && !is_spawned) || !(escapes || uses().any(|it| is_move(&it)));
        let site = if is_job || is_spawned { Site::Escaping } else { Site::Stored };
        let hold = match must_be_copy || stays {
            false if joins.is_some() => Hold::Separate,
            false => self.hold(id, site),
            true if !in_unknown_macro => Hold::Borrow,
            true if uses().filter(is_move).all(|it| it.at.is_used_up) => Hold::BorrowNearer,
            true if can_own && is_job && !is_copied => Hold::Move,
            true => Hold::Borrow,
        };

        let entrance = Entrance { pool, is_spawned: uses().any(|it| it.at.entrance.is_spawned) };
        self.facts[id].escapes = escapes;
        self.carry(id, hold, Position { entrance, ..Position::at(site) });
        if hold == Hold::Separate && self.decisions.bodies[id].carry.is_some() {
            self.decisions.bodies[id].name = Some(variable.name.clone());
            joins.into_iter().flatten().for_each(|join| self.join(id, join));
        }
    }

    /// Rewrites one use, and hands the capture down to the body that it is in.
    fn join(&mut self, closure: BodyId, (node, from, mut how): Join) {
        let Decisions { bodies, steps, .. } = &mut self.decisions;
        if let Joining::Lent(loan) = &mut how {
            *loan = bodies[from].loans;
            bodies[from].loans += 1;
        }
        steps.entry(node).or_default().insert(0, Step::Use { closure, from, how });
        let mut body = from;
        while body != bodies[closure].parent {
            *bodies[body].inherits.entry(closure).or_default() |=
                matches!(how, Joining::Passed | Joining::Copied);
            body = bodies[body].parent;
        }
    }
}

/// An expression that a separate capture is added to, and the body that it is in.
type Join = (Node, BodyId, Joining);

/// `None` unless each use is sure to leave the closure moved, copied or borrowed just as it was.
/// For a macro that spawns it a copy will do, if `can_copy` says that nothing can change it.
fn joins(variable: &Variable, can_copy: bool) -> Option<Vec<Join>> {
    let join = |used: &Use| {
        let (node, how) = match (used.node?, used.at.usage) {
            (_, Usage::Lent(whole)) => (whole, Joining::Lent(0)),
            (_, Usage::Called(whole)) => (whole, Joining::Called),
            (_, Usage::Cloned(whole)) | (whole, Usage::Moved) => (whole, Joining::Passed),
            (name, Usage::Unknown) if can_copy && used.at.site == Site::Spawning => {
                (name, Joining::Copied)
            }
            _ => return None,
        };
        Some((node, used.body, how))
    };
    variable.uses.iter().filter(|used| used.at.usage != Usage::Renamed).map(join).collect()
}

fn is_passed(used: &Use) -> bool {
    matches!(used.at.usage, Usage::Moved | Usage::Cloned(_) | Usage::Renamed | Usage::Unknown)
}
