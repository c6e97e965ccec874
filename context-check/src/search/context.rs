//! The runtime's contexts with the values left out: which types there are, and what covers what.
//!
//! The runtime gives each opening of a scope a place of its own. Here two scopes with the same
//! types are one place, so that code beneath a hundred handlers is searched once.

use std::collections::{BTreeMap, BTreeSet};

use super::interned::Interned;

/// A type's full name.
pub type Type = Interned<String>;

#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct Types {
    pub certain: BTreeSet<Type>,
    /// Those that are there for some requests or on some paths, and the certain ones.
    pub possible: BTreeSet<Type>,
}

impl Types {
    pub fn of(ty: Type) -> Self {
        Self { certain: [ty].into(), possible: [ty].into() }
    }

    pub fn possibly(ty: Type) -> Self {
        Self { certain: [].into(), possible: [ty].into() }
    }

    pub fn and(&self, other: &Self) -> Self {
        Self { certain: &self.certain | &other.certain, possible: &self.possible | &other.possible }
    }

    /// One or the other, where nothing says that both occur.
    pub fn or(&self, other: &Self) -> Self {
        Self { certain: &self.certain & &other.certain, possible: &self.possible | &other.possible }
    }

    /// One or the other, where each does occur.
    fn common(&self, other: &Self) -> Self {
        Self { certain: &self.certain & &other.certain, possible: &self.possible & &other.possible }
    }

    pub fn only(&self, keeps: impl Fn(&Type) -> bool) -> Self {
        let kept = |types: &BTreeSet<Type>| types.iter().copied().filter(&keeps).collect();
        Self { certain: kept(&self.certain), possible: kept(&self.possible) }
    }
}

#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Kind {
    /// Outside every scope.
    #[default]
    Root,
    /// The body of an annotated `main`.
    Main,
    Scope,
    /// The trail was lost, so there may be any other type too.
    Unknown,
    /// Behind a `try_get` that can't succeed.
    Unreachable,
}

#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct Place {
    pub types: Types,
    pub kind: Kind,
    /// In a request, the types beside which its layers were made.
    pub origins: BTreeSet<Interned<Types>>,
}

impl Place {
    pub fn empty(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// A scope inside this one.
    pub fn with(&self, added: &Types) -> Self {
        self.replacing(self.types.and(added))
    }

    pub fn replacing(&self, types: Types) -> Self {
        Self { types, kind: self.kind.max(Kind::Scope), origins: self.origins.clone() }
    }

    pub fn merged(&self, other: &Self) -> Self {
        let kind = self.kind.max(other.kind).max(Kind::Scope);
        Self { types: self.types.and(&other.types), kind, origins: &self.origins | &other.origins }
    }

    pub fn surely_has(&self, ty: Type) -> bool {
        self.kind == Kind::Unreachable || self.types.certain.contains(&ty)
    }
}

/// What a scope does to the values outside it.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Effect {
    Extends,
    Isolates,
    Replaces,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Context {
    pub place: Interned<Place>,
    /// The places whose futures and closures the open scopes win over.
    pub covers: BTreeMap<Interned<Place>, Effect>,
    /// The process-wide defaults that have been set by now.
    pub defaults: Interned<Types>,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Presence {
    Absent,
    /// It is there for some requests, or on some paths.
    Sometimes,
    Unknown,
    Present,
}

/// The runtime treats the two differently in start-up code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    Closure,
    Future,
}

impl Context {
    pub fn empty(kind: Kind) -> Self {
        Self {
            place: Place::empty(kind).into(),
            covers: BTreeMap::new(),
            defaults: Types::default().into(),
        }
    }

    pub fn presence_of(&self, ty: Type) -> Presence {
        if self.place.surely_has(ty) || self.defaults.certain.contains(&ty) {
            Presence::Present
        } else if self.place.kind == Kind::Unknown {
            Presence::Unknown
        } else if self.place.types.possible.contains(&ty) || self.defaults.possible.contains(&ty) {
            Presence::Sometimes
        } else {
            Presence::Absent
        }
    }

    /// Inside a scope that is opened here.
    pub fn opening(&self, place: Place, effect: Effect) -> Self {
        let outer = self.covers.iter().map(|(place, earlier)| (*place, effect.max(*earlier)));
        let covers = outer.chain([(self.place, effect)]).collect();
        Self { covers, ..self.moved_to(place.into()) }
    }

    pub fn adding(&self, types: &Types) -> Self {
        self.opening(self.place.with(types), Effect::Extends)
    }

    /// In `place`, with none of the scopes that are open here.
    pub fn moved_to(&self, place: Interned<Place>) -> Self {
        let place = if self.place.kind == Kind::Unreachable { self.place } else { place };
        Self { place, covers: BTreeMap::new(), defaults: self.defaults }
    }

    /// On a new task or thread.
    pub fn spawned(&self) -> Self {
        self.moved_to(Place::default().into())
    }

    /// The rule for whose context work sees, if it was made in `own`. `None` if it keeps that.
    pub fn winning_over(&self, own: Interned<Place>, work: Work) -> Option<Self> {
        let is_start_up =
            || own.kind == Kind::Main || self.place.origins.contains(&own.types.clone().into());
        let merged = || Self { place: self.place.merged(&own).into(), ..self.clone() };
        match self.covers.get(&own) {
            // The same context, but if a type is missing it is the maker that lacked it.
            _ if own == self.place && own.kind == Kind::Root => None,
            _ if own == self.place => Some(self.clone()),
            Some(Effect::Extends | Effect::Replaces) => Some(self.clone()),
            Some(Effect::Isolates) => Some(merged()),
            None if self.place.kind == Kind::Unknown
                || (work == Work::Closure && is_start_up()) =>
            {
                Some(merged())
            }
            None => None,
        }
    }

    /// Where a `try_get` of `ty` has returned `Some`.
    pub fn having(&self, ty: Type) -> Self {
        let kind = if self.presence_of(ty) == Presence::Absent {
            Kind::Unreachable
        } else {
            self.place.kind
        };
        self.opening(Place { kind, ..self.place.with(&Types::of(ty)) }, Effect::Extends)
    }

    /// What holds whichever of two paths was taken.
    pub fn either(&self, other: &Self) -> Self {
        let (surer, vaguer) =
            if self.place.kind <= other.place.kind { (self, other) } else { (other, self) };
        let types = match vaguer.place.kind {
            Kind::Unreachable => return surer.clone(),
            Kind::Unknown => Types {
                certain: surer.place.types.common(&vaguer.place.types).certain,
                ..surer.place.types.clone()
            },
            _ => surer.place.types.common(&vaguer.place.types),
        };
        let kept = if vaguer.place.types == types
            && vaguer.place.kind < Kind::Unknown
            && surer.place.types != types
        {
            vaguer
        } else {
            surer
        };
        Self {
            place: Place { types, ..Place::clone(&kept.place) }.into(),
            covers: kept.covers.clone(),
            defaults: self.defaults.or(&other.defaults).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ty(name: &str) -> Type {
        name.to_owned().into()
    }

    #[test]
    fn a_scope_wins_over_work_made_beside_it_but_not_on_another_task() {
        let outer = Context::empty(Kind::Root).adding(&Types::of(ty("User")));
        let inner = outer.adding(&Types::of(ty("Tenant")));
        assert_eq!(inner.winning_over(outer.place, Work::Future), Some(inner.clone()));
        assert_eq!(inner.spawned().winning_over(outer.place, Work::Future), None);
    }

    #[test]
    fn what_isolate_hides_stays_there_for_work_that_had_it() {
        let outer = Context::empty(Kind::Root).adding(&Types::of(ty("User")));
        let inner = outer.opening(Place::empty(Kind::Scope), Effect::Isolates);
        assert_eq!(inner.presence_of(ty("User")), Presence::Absent);
        let resumed = inner.winning_over(outer.place, Work::Closure).unwrap();
        assert_eq!(resumed.presence_of(ty("User")), Presence::Present);
    }

    #[test]
    fn a_guard_ends_where_its_branches_meet() {
        let before = Context::empty(Kind::Root).adding(&Types::possibly(ty("User")));
        for guarded in [before.having(ty("User")), before.having(ty("Tenant"))] {
            assert_eq!(guarded.either(&before), before);
            assert_eq!(before.either(&guarded), before);
        }
    }
}
