//! The runtime's contexts with the values left out: only which types there are.
//!
//! Two scopes with the same types are one context here, so that code beneath a hundred handlers is
//! searched once. Which scope installed a type is found afterwards, from the calls that were made.

use std::collections::BTreeSet;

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
    pub fn of(types: impl IntoIterator<Item = Type>) -> Self {
        let certain = BTreeSet::from_iter(types);
        Self { possible: certain.clone(), certain }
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

    /// One or the other, where each does occur. So a type that one lacks is surely missed.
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
    /// Behind a `try_get` that can't succeed. This is the bottom of the order.
    Unreachable,
    #[default]
    Known,
    /// The search lost track, so there may be any other type too. This is the top.
    Unknown,
}

/// What a scope or a snapshot holds.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct Scope {
    pub types: Types,
    pub kind: Kind,
}

impl Scope {
    pub fn unknown() -> Self {
        Self { types: Types::default(), kind: Kind::Unknown }
    }

    pub fn with(&self, added: &Types) -> Self {
        Self { types: self.types.and(added), kind: self.kind }
    }

    pub fn only(&self, keeps: impl Fn(&Type) -> bool) -> Self {
        Self { types: self.types.only(keeps), kind: self.kind }
    }

    pub fn surely_has(&self, ty: Type) -> bool {
        self.kind == Kind::Unreachable || self.types.certain.contains(&ty)
    }

    /// What holds whichever of two paths was taken.
    pub fn join(&self, other: &Self) -> Self {
        let (lower, higher) = if self.kind <= other.kind { (self, other) } else { (other, self) };
        match (lower.kind, higher.kind) {
            (Kind::Unreachable, _) => higher.clone(),
            // What the known path lacks is missed, whatever the other has.
            (Kind::Known, Kind::Unknown) => {
                let certain = &lower.types.certain & &higher.types.certain;
                Self { types: Types { certain, ..lower.types.clone() }, kind: Kind::Known }
            }
            (kind, _) => Self { types: lower.types.common(&higher.types), kind },
        }
    }
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Context {
    pub scope: Interned<Scope>,
    /// The process-wide defaults that have been set by now.
    pub defaults: Interned<Types>,
    /// What the request carries from the last layer, for the next one, even across a spawn.
    pub carried: Option<Interned<Types>>,
}

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Presence {
    Absent,
    /// It is there for some requests, or on some paths.
    Sometimes,
    Unknown,
    Present,
}

impl Default for Context {
    fn default() -> Self {
        Self { scope: Scope::default().into(), defaults: Types::default().into(), carried: None }
    }
}

impl Context {
    pub fn presence_of(self, ty: Type) -> Presence {
        if self.scope.surely_has(ty) || self.defaults.certain.contains(&ty) {
            Presence::Present
        } else if self.scope.kind == Kind::Unknown {
            Presence::Unknown
        } else if self.scope.types.possible.contains(&ty) || self.defaults.possible.contains(&ty) {
            Presence::Sometimes
        } else {
            Presence::Absent
        }
    }

    /// With `scope` in place of its own. Code that can't be reached stays so.
    pub fn under(self, scope: impl Into<Interned<Scope>>) -> Self {
        match self.scope.kind {
            Kind::Unreachable => self,
            _ => Self { scope: scope.into(), ..self },
        }
    }

    pub fn adding(self, types: &Types) -> Self {
        self.under(self.scope.with(types))
    }

    /// As on a new task or thread.
    pub fn emptied(self) -> Self {
        self.under(Scope::default())
    }

    /// Where a `try_get` of `ty` has returned `Some`.
    pub fn having(self, ty: Type) -> Self {
        match self.presence_of(ty) {
            Presence::Absent => self.under(Scope { kind: Kind::Unreachable, ..Scope::default() }),
            _ => self.adding(&Types::of([ty])),
        }
    }

    pub fn join(self, other: Self) -> Self {
        match (self.scope.kind, other.scope.kind) {
            _ if self == other => self,
            (Kind::Unreachable, _) => other,
            (_, Kind::Unreachable) => self,
            _ => Self {
                scope: self.scope.join(&other.scope).into(),
                defaults: self.defaults.or(&other.defaults).into(),
                carried: self.carried.zip(other.carried).map(|(one, two)| one.common(&two).into()),
            },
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
    fn a_guard_ends_where_its_branches_meet() {
        let before = Context::default().adding(&Types::possibly(ty("User")));
        for guarded in [before.having(ty("User")), before.having(ty("Tenant"))] {
            assert_eq!(guarded.join(before), before);
            assert_eq!(before.join(guarded), before);
        }
    }

    #[test]
    fn a_join_claims_no_type_that_one_path_lacks() {
        let with = Context::default().adding(&Types::of([ty("User")]));
        let unknown = with.under(Scope::unknown());
        assert_eq!(with.join(with.emptied()).presence_of(ty("User")), Presence::Absent);
        assert_eq!(with.join(unknown).presence_of(ty("User")), Presence::Sometimes);
        assert_eq!(unknown.presence_of(ty("User")), Presence::Unknown);
    }
}
