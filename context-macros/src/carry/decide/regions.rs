//! The branches, loops and calls that enclose each use of a variable, as a tree.
//!
//! It tells whether a closure is used after it was moved, and so must be `Copy`. A wrong answer can
//! only pick a way to hold the capture that does not compile.

use std::iter;

use crate::carry::decisions::BodyId;

pub(super) type RegionId = usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// An `if` or `match`, of which only one child runs.
    Choice,
    /// With the chance that it runs on into the code after it.
    Block(Chance),
    Loop,
    /// A closure, which may be called again, or an async block.
    Deferred {
        body: BodyId,
        may_repeat: bool,
    },
    /// A call that sounds like a spawn.
    Spawn,
    /// Boxed or returned.
    Escape,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Chance {
    #[default]
    No,
    Maybe,
    Surely,
}

/// The parent and kind of each region. A parent comes before its children.
pub(super) struct Regions(Vec<(RegionId, Kind)>);

impl Regions {
    pub(super) fn new() -> Self {
        Self(vec![(0, Kind::Block(Chance::Surely))])
    }

    pub(super) fn add(&mut self, parent: RegionId, kind: Kind) -> RegionId {
        self.0.push((parent, kind));
        self.0.len() - 1
    }

    pub(super) fn parent(&self, region: RegionId) -> RegionId {
        self.0[region].0
    }

    /// From `inner` outwards, up to but without its ancestor `outer`.
    pub(super) fn between(
        &self,
        inner: RegionId,
        outer: RegionId,
    ) -> impl Iterator<Item = (RegionId, Kind)> {
        let outwards = iter::successors(Some(inner), |region| Some(self.parent(*region)));
        outwards.take_while(move |region| *region > outer).map(|region| (region, self.0[region].1))
    }

    /// Whether code in `later` runs after code in `earlier`.
    pub(super) fn reaches(&self, mut earlier: RegionId, mut later: RegionId) -> Chance {
        let mut chance = Chance::Surely;
        while earlier != later {
            if later > earlier {
                later = self.parent(later);
                continue;
            }
            chance = leave(chance, self.0[earlier].1);
            earlier = self.parent(earlier);
        }
        if self.0[later].1 == Kind::Choice { Chance::No } else { chance }
    }

    /// Whether code in `inner` runs again before `outer` has ended.
    pub(super) fn repeats(&self, inner: RegionId, outer: RegionId) -> Chance {
        let (mut goes_on, mut repeats) = (Chance::Surely, Chance::No);
        for (_, kind) in self.between(inner, outer) {
            repeats = repeats.max(match kind {
                Kind::Loop => goes_on,
                Kind::Deferred { may_repeat: true, .. } => Chance::Maybe,
                _ => Chance::No,
            });
            goes_on = leave(goes_on, kind);
        }
        repeats
    }
}

/// The chance of getting past the end of a region, from that of getting to it.
fn leave(chance: Chance, kind: Kind) -> Chance {
    match kind {
        Kind::Block(goes_on) => chance.min(goes_on),
        // What stopped inside may have been a `break`.
        Kind::Loop => chance.max(Chance::Maybe),
        Kind::Deferred { .. } => Chance::Surely,
        Kind::Choice | Kind::Spawn | Kind::Escape => chance,
    }
}
