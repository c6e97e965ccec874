//! Pointers, and the three kinds of place that they lead to.
//!
//! Rust lets a value be changed only through its one owner, unless it is in a cell that is shared.
//! So most memory can be copied around with its owner, and only statics and what is behind an
//! `Arc`, an `Rc` or a channel need to have an identity.

use std::fmt;
use std::ops::Range;

use super::interned::Interned;
use super::record::Record;
use super::token::Site;
use super::value::{Atom, Value};
use crate::graph::FunctionId;
use crate::ir::{Symbol, UNBOUNDED};

/// How long a chain of pointers may be, as in a linked list, before its layout is forgotten.
const LONGEST_CHAIN: u8 = 8;

#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Base {
    /// A variable or a box of the running call. A write to it replaces what was there.
    Local(u32),
    /// A copy of what a pointer led to when it was put into a token or a shared object.
    Frozen(Record),
    /// A write to it adds to what any code may read there, at any time.
    Shared(Object),
}

/// Where a shared object was made.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Allocation {
    Static(Symbol),
    /// By the generic function `maker`, on behalf of the user's line `site`. Its value lies
    /// `header` bytes in, behind the counts of an `Arc`.
    Heap {
        site: Site,
        maker: FunctionId,
        header: u32,
        /// Whether a library made it for its own use, and not as a channel.
        is_private: bool,
    },
}

/// All shared objects that are made at one place with the same contents.
#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Object {
    pub allocation: Interned<Allocation>,
    pub initial: Record,
}

impl Object {
    pub fn new(allocation: Allocation, initial: Record) -> Self {
        Self { allocation: allocation.into(), initial: shortened(initial) }
    }
}

#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Pointer {
    pub base: Base,
    pub offset: u32,
    /// Of what it points to, or `UNBOUNDED`.
    pub size: u32,
    /// If not, it points anywhere in those bytes.
    pub is_exact: bool,
}

impl Pointer {
    pub fn to(base: Base) -> Self {
        Self { base, offset: 0, size: UNBOUNDED, is_exact: true }
    }

    /// A pointer to a copy of `record`, if that holds anything.
    pub fn frozen(record: Record) -> Value {
        if record.is_empty() {
            Value::NONE
        } else {
            Self::to(Base::Frozen(shortened(record))).into()
        }
    }

    pub fn bytes(self) -> Range<u32> {
        self.offset..self.offset.saturating_add(self.size)
    }

    pub fn blurred(self) -> Self {
        Self { is_exact: false, ..self }
    }

    /// To a field of `size` bytes, or with no `by` to any element.
    pub fn moved(self, by: Option<u32>, size: u32) -> Self {
        match by {
            Some(by) if self.is_exact => {
                Self { offset: self.offset.saturating_add(by), size, ..self }
            }
            _ => self.blurred(),
        }
    }

    /// To no more than its first `size` bytes.
    pub fn narrowed(self, size: u32) -> Self {
        if self.is_exact { Self { size: self.size.min(size), ..self } } else { self }
    }
}

/// The widening of a chain of pointers: its end is replaced by all that it leads to.
fn shortened(record: Record) -> Record {
    fn ends(value: Value) -> Value {
        let each = value.flattened().atoms().map(|atom| match atom {
            Atom::Pointer(Pointer { base: Base::Shared(object), .. })
                if !object.initial.is_empty() =>
            {
                ends(object.initial.all())
            }
            other => other.into(),
        });
        each.collect()
    }
    if record.measure().chain < LONGEST_CHAIN { record } else { Record::filled(ends(record.all())) }
}

impl fmt::Debug for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.base {
            Base::Local(variable) => write!(f, "&v{variable}")?,
            Base::Frozen(record) => write!(f, "&{record:?}")?,
            Base::Shared(object) => {
                write!(f, "&shared{}{:?}", object.allocation.number(), object.initial)?
            }
        }
        write!(f, "+{}{}", self.offset, if self.is_exact { "" } else { ".." })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_that_grows_for_ever_settles_and_keeps_its_items() {
        let item: Value = Atom::Derived("A".to_owned().into()).into();
        let lists = std::iter::successors(Some(item), |list| {
            Some(Pointer::frozen(Record::of_words(&[*list])))
        });
        let distinct: std::collections::BTreeSet<Value> = lists.take(100).collect();
        assert!(distinct.len() <= 2 * usize::from(LONGEST_CHAIN) + 1);
        assert!(distinct.iter().all(|list| list.flattened() == item));
    }
}
