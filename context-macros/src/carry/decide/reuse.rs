//! Closures that are put in a variable, whose uses show how they must hold a capture.

use std::mem;

use super::position::{Position, Site, Usage};
use super::regions::{self, Chance, Regions};
use super::state::Decider;
use super::variables::{Kind, Use, Variable};
use crate::carry::decisions::{BodyId, Entrance, Hold, Node, Pool, Step};

/// All the uses of one variable.
struct Summary {
    /// Whether it is used after a move, and so is `Copy`.
    copied: Chance,
    /// It is moved, or taken by a `move` closure or block.
    is_moved: bool,
    /// It is moved as a value, which a callee may need to be `Copy`.
    is_passed: bool,
    /// Every move is into a parallel iterator that is run on the spot.
    is_used_up: bool,
    is_spawned: bool,
    escapes: bool,
    entrance: Entrance,
}

impl Summary {
    fn of(variable: &Variable, regions: &Regions) -> Self {
        let mut summary = Self {
            copied: Chance::No,
            is_moved: false,
            is_passed: false,
            is_used_up: true,
            is_spawned: false,
            escapes: false,
            entrance: Entrance::default(),
        };
        // Comparing each use with the first and the last move alone keeps this linear.
        let (mut moves, mut last_taker) = ([None; 2], None);
        for Use { at, region, .. } in &variable.uses {
            let around = || regions.between(*region, variable.region);
            let is_passed = !matches!(at.usage, Usage::Called(_) | Usage::Lent(_));
            let taker = around().find_map(|(region, kind)| {
                matches!(kind, regions::Kind::Deferred { is_move: true, .. }).then_some(region)
            });
            let moved_in =
                if is_passed { Some(*region) } else { taker.map(|it| regions.parent(it)) };
            // A closure takes a variable once, however often it calls it.
            let taker = taker.filter(|_| !is_passed);
            if mem::replace(&mut last_taker, taker) != taker || taker.is_none() {
                let follows = moves.iter().flatten().map(|it| regions.reaches(*it, *region));
                let repeats = moved_in.map(|it| regions.repeats(it, variable.region));
                summary.copied = follows.chain(repeats).fold(summary.copied, Chance::max);
            }
            if moved_in.is_some() {
                moves = [moves[0].or(moved_in), moved_in];
                summary.is_moved = true;
                summary.is_passed |= is_passed;
                summary.is_used_up &= at.is_used_up;
            }
            summary.is_spawned |= around().any(|(_, kind)| kind == regions::Kind::Spawn);
            summary.escapes |= around().any(|(_, kind)| kind == regions::Kind::Escape);
            summary.entrance.pool = summary.entrance.pool.max(at.entrance.pool);
            summary.entrance.is_spawned |= at.entrance.is_spawned;
        }
        summary.escapes |= summary.is_spawned;
        summary
    }
}

impl Decider<'_> {
    pub(super) fn decide_named_closures(&mut self) {
        let variables = mem::take(&mut self.variables.all);
        for variable in &variables {
            if let Kind::Closure(id) = variable.kind {
                self.decide_named(id, variable);
            }
        }
        self.variables.all = variables;
    }

    fn decide_named(&mut self, id: BodyId, variable: &Variable) {
        let summary = Summary::of(variable, &self.regions);
        let (owns, entrance) = (self.can_be_move(id), summary.entrance);
        let is_job = entrance.pool >= Some(Pool::NamedLikeSpawn);
        let is_copied = summary.copied == Chance::Surely;
        let stays = (is_job && !summary.is_spawned)
            || !(summary.is_moved || (owns && summary.escapes))
            || (is_copied && (!owns || (summary.is_passed && !summary.escapes)));
        let site = if is_job || summary.is_spawned { Site::Escaping } else { Site::Stored };
        let rewritten: Option<Vec<Node>> = variable.uses.iter().map(rewritten_node).collect();
        let in_macro = self.facts[id].in_unknown_macro;
        let hold = match rewritten {
            _ if stays && in_macro && summary.is_used_up => Hold::BorrowNearer,
            _ if stays && in_macro && owns && is_job && !is_copied => Hold::Move,
            _ if stays => Hold::Borrow,
            Some(_) if owns && summary.copied > Chance::No => Hold::Separate,
            _ => self.hold(id, site),
        };
        self.carry(id, hold, Position { entrance, ..Position::at(site) });
        if hold != Hold::Separate || self.decisions.bodies[id].carry.is_none() {
            return;
        }
        for (node, Use { body, .. }) in rewritten.into_iter().flatten().zip(&variable.uses) {
            let steps = self.decisions.steps.entry(node).or_default();
            steps.insert(0, Step::Use { closure: id, from: *body });
            let mut body = *body;
            while body != variable.body {
                self.decisions.bodies[body].inherits.insert(id);
                body = self.decisions.bodies[body].parent;
            }
        }
    }
}

/// The expression that a separate capture is added to. There is none unless that is sure to leave
/// the closure moved, copied or borrowed just as it was.
fn rewritten_node(used: &Use) -> Option<Node> {
    let node = used.node?;
    match used.at.usage {
        Usage::Moved => Some(node),
        Usage::Cloned(whole) | Usage::Called(whole) | Usage::Lent(whole) => Some(whole),
        Usage::Read | Usage::Unknown => None,
    }
}
