//! What one word of a program may hold.

use std::cell::Cell;
use std::fmt;
use std::ops::BitOr;

use super::context::Type;
use super::interned::Interned;
use super::label::Label;
use super::pointer::{Base, Object, Pointer};
use super::record::Record;
use super::token::Token;

thread_local!(static ATOMS_HANDLED: Cell<u64> = const { Cell::new(0) });

/// A measure of this thread's work on values so far, which unlike time is the same on each run.
pub fn atoms_handled() -> u64 {
    ATOMS_HANDLED.get()
}

/// How many atoms a value may have before it is widened.
const MOST_ATOMS: usize = 32;

#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Atom {
    Pointer(Pointer),
    Token(Token),
    /// The result of `try_get`, which is not zero if the type is there, unless it is negated.
    Answer {
        ty: Type,
        is_negated: bool,
    },
    /// Data that was computed from the context's value of this type.
    Derived(Type),
    Label(Label),
}

/// The kinds of atom in a value, at any depth of what it owns.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub struct Holds(u8);

impl Holds {
    pub const LOCAL: Self = Self(1);
    pub const SHARED: Self = Self(2);
    pub const TOKEN: Self = Self(4);
    pub const ANSWER: Self = Self(8);
    pub const DERIVED: Self = Self(16);

    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }
}

impl BitOr for Holds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What is worked out once for each value and record, because it would take a walk to find.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub struct Measure {
    pub holds: Holds,
    /// The longest chain of pointers that starts here and passes no token.
    pub chain: u8,
    /// How deeply tokens are nested.
    pub depth: u16,
}

impl Measure {
    pub fn and(self, other: Self) -> Self {
        Self {
            holds: self.holds | other.holds,
            chain: self.chain.max(other.chain),
            depth: self.depth.max(other.depth),
        }
    }
}

impl Atom {
    fn measure(self) -> Measure {
        let only = |holds| Measure { holds, ..Measure::default() };
        let behind = |inner: Measure| Measure { chain: inner.chain.saturating_add(1), ..inner };
        match self {
            Self::Pointer(pointer) => match pointer.base {
                Base::Local(_) => only(Holds::LOCAL),
                Base::Frozen(record) => behind(record.measure()),
                Base::Shared(object) => behind(object.initial.measure()).and(only(Holds::SHARED)),
            },
            Self::Token(token) => {
                Measure { depth: token.inner.measure().depth + 1, ..only(Holds::TOKEN) }
            }
            Self::Answer { .. } => only(Holds::ANSWER),
            Self::Derived(_) | Self::Label(_) => only(Holds::DERIVED),
        }
    }

    /// Whether a number can have it, and not only a pointer.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Answer { .. }) || self.is_flow()
    }
}

/// A set of atoms. A word with none holds nothing that the search follows.
///
/// A value that is [flattened](Self::flattened) stands for a whole structure whose layout is not
/// known. So reading through a token gives that token again.
#[derive(Clone, Copy, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Value(Option<Interned<(Vec<Atom>, Measure)>>);

impl Value {
    pub const NONE: Self = Self(None);

    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }

    pub fn measure(self) -> Measure {
        self.0.map_or_else(Measure::default, |set| set.1)
    }

    pub fn holds(self, kinds: Holds) -> bool {
        self.measure().holds.any(kinds)
    }

    pub fn atoms(self) -> impl Iterator<Item = Atom> {
        self.0.into_iter().flat_map(|set| set.get().0.iter().copied())
    }

    fn has(self, atom: Atom) -> bool {
        self.0.is_some_and(|set| set.0.binary_search(&atom).is_ok())
    }

    /// Whether it has the atom, or one that covers it.
    pub fn contains(self, atom: Atom) -> bool {
        match atom {
            Atom::Pointer(Pointer { base: base @ Base::Shared(_), .. }) => {
                self.has(atom) || self.has(Atom::Pointer(Pointer::to(base).blurred()))
            }
            _ => self.has(atom),
        }
    }

    pub fn tokens(self) -> impl Iterator<Item = Token> {
        self.atoms().filter_map(|atom| if let Atom::Token(it) = atom { Some(it) } else { None })
    }

    pub fn pointers(self) -> impl Iterator<Item = Pointer> {
        self.atoms().filter_map(|atom| if let Atom::Pointer(it) = atom { Some(it) } else { None })
    }

    pub fn join(self, other: Self) -> Self {
        match (self.0, other.0) {
            (None, _) => other,
            (Some(_), None) => self,
            _ if self == other || other.atoms().all(|atom| self.has(atom)) => self,
            _ => self.atoms().chain(other.atoms()).collect(),
        }
    }

    pub fn only(self, keeps: impl Fn(Atom) -> bool) -> Self {
        if self.atoms().all(&keeps) {
            return self;
        }
        self.atoms().filter(|atom| keeps(*atom)).collect()
    }

    pub fn only_tokens(self, keeps: impl Fn(Token) -> bool) -> Self {
        self.only(|atom| matches!(atom, Atom::Token(token) if keeps(token)))
    }

    pub fn map_pointers(self, mut change: impl FnMut(Pointer) -> Self) -> Self {
        if self.pointers().next().is_none() {
            return self;
        }
        let others = self.only(|atom| !matches!(atom, Atom::Pointer(_)));
        std::iter::once(others).chain(self.pointers().map(&mut change)).collect()
    }

    pub fn without_answers(self) -> Self {
        self.only(|atom| !matches!(atom, Atom::Answer { .. }))
    }

    pub fn negated(self) -> Self {
        let each = self.atoms().map(|atom| match atom {
            Atom::Answer { ty, is_negated } => Atom::Answer { ty, is_negated: !is_negated },
            other => other,
        });
        each.collect()
    }

    /// All that it leads to, with no layout: frozen records are opened, and a pointer to a shared
    /// object points anywhere in it. A pointer to a variable is left for its `Memory` to follow.
    pub fn flattened(self) -> Self {
        self.map_pointers(|pointer| match pointer.base {
            Base::Local(_) => pointer.into(),
            Base::Frozen(record) => record.slice(pointer.bytes()).all().flattened(),
            Base::Shared(_) => pointer.blurred().into(),
        })
    }

    /// The coarsest widening: each token and shared object is emptied, and what it held is put beside it. A program
    /// has only so many kinds of token. A route is kept whole, since it is built and never called.
    pub fn unnested(self) -> Self {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![self], Vec::new());
        while let Some(value) = pending.pop() {
            for atom in value.flattened().atoms() {
                let (emptied, inner) = match atom {
                    Atom::Token(token) if token.route().is_none() => {
                        (Atom::Token(Token { inner: Record::EMPTY, ..token }), token.inner.all())
                    }
                    Atom::Pointer(Pointer { base: Base::Shared(object), .. })
                        if object.initial.holds(Holds::TOKEN | Holds::SHARED) =>
                    {
                        let base = Base::Shared(Object { initial: Record::EMPTY, ..object });
                        (Atom::Pointer(Pointer::to(base).blurred()), object.initial.all())
                    }
                    other => (other, Self::NONE),
                };
                found.push(emptied);
                if !seen.contains(&inner) {
                    seen.push(inner);
                    pending.push(inner);
                }
            }
        }
        Self::from_iter(found)
    }
}

impl FromIterator<Atom> for Value {
    fn from_iter<I: IntoIterator<Item = Atom>>(atoms: I) -> Self {
        let mut sorted = Vec::from_iter(atoms);
        ATOMS_HANDLED.set(ATOMS_HANDLED.get() + sorted.len() as u64);
        sorted.sort_unstable();
        sorted.dedup();
        if sorted.len() > MOST_ATOMS {
            // Pointers into one shared object become one that points anywhere in it.
            for atom in &mut sorted {
                if let Atom::Pointer(pointer @ Pointer { base: Base::Shared(_), .. }) = atom {
                    *pointer = Pointer::to(pointer.base).blurred();
                }
            }
            sorted.dedup();
        }
        let measure = sorted.iter().map(|atom| atom.measure()).reduce(Measure::and);
        Self(measure.map(|measure| (sorted, measure).into()))
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(values: I) -> Self {
        let mut values = values.into_iter().filter(|value| !value.is_empty());
        let first = values.next().unwrap_or_default();
        match values.find(|value| *value != first) {
            None => first,
            Some(second) => {
                [first, second].into_iter().chain(values).flat_map(Self::atoms).collect()
            }
        }
    }
}

impl From<Atom> for Value {
    fn from(atom: Atom) -> Self {
        Self::from_iter([atom])
    }
}

impl From<Token> for Value {
    fn from(token: Token) -> Self {
        Atom::Token(token).into()
    }
}

impl From<Pointer> for Value {
    fn from(pointer: Pointer) -> Self {
        Atom::Pointer(pointer).into()
    }
}

impl fmt::Debug for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pointer(pointer) => pointer.fmt(f),
            Self::Token(token) => token.fmt(f),
            Self::Answer { ty, is_negated: false } => write!(f, "has {ty:?}"),
            Self::Answer { ty, is_negated: true } => write!(f, "lacks {ty:?}"),
            Self::Derived(ty) => write!(f, "from {ty:?}"),
            Self::Label(label) => label.fmt(f),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.atoms()).finish()
    }
}
