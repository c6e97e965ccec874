//! What the search for leaks remembers about data, besides which context value it is computed from.

use super::context::Type;
use super::token::Site;
use super::value::{Atom, Value};

/// A label goes wherever the data goes, and to all that is read through a pointer that has it.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Label {
    /// It may tell one value of this type from another. That is enough for a key to keep requests
    /// apart, and not enough to call stored data a leak.
    Related(Type),
    /// It was looked up in storage of this type.
    Found(Type),
    /// It points into a lock or a `RefCell` that holds this type.
    Guarded(Type),
    /// It points into a thread-local.
    OfThread,
    /// It is the handle of the task that is spawned at this line.
    Handle(Site),
}

impl From<Label> for Value {
    fn from(label: Label) -> Self {
        Atom::Label(label).into()
    }
}

impl Value {
    pub fn labels(self) -> impl Iterator<Item = Label> {
        self.atoms().filter_map(|atom| if let Atom::Label(it) = atom { Some(it) } else { None })
    }

    pub fn has_label(self, label: Label) -> bool {
        self.contains(Atom::Label(label))
    }

    /// The context types that it is computed from.
    pub fn derived(self) -> impl Iterator<Item = Type> {
        self.atoms().filter_map(|atom| if let Atom::Derived(it) = atom { Some(it) } else { None })
    }

    /// Those, and the ones that it is only related to.
    pub fn related(self) -> impl Iterator<Item = Type> {
        self.atoms().filter_map(|atom| match atom {
            Atom::Derived(ty) | Atom::Label(Label::Related(ty)) => Some(ty),
            _ => None,
        })
    }

    /// Nothing but a [`Label::Related`] for each of them.
    pub fn weakened(self) -> Self {
        self.related().map(|ty| Atom::Label(Label::Related(ty))).collect()
    }

    pub fn without_flows(self) -> Self {
        self.only(|atom| !atom.is_flow())
    }
}

impl Atom {
    /// Whether only the search for leaks has it.
    pub fn is_flow(self) -> bool {
        matches!(self, Self::Derived(_) | Self::Label(_))
    }
}
