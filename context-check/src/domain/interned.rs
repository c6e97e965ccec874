//! Values that are stored once, so that they are copied, compared and hashed as numbers.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use rustc_hash::FxHashMap;

/// Ordered by first use and not by address, so that every run gives the same report. The values
/// last until the command ends.
pub struct Interned<T: 'static>(&'static (u32, T));

type Table<T> = FxHashMap<&'static T, Interned<T>>;

thread_local!(static TABLES: RefCell<FxHashMap<TypeId, Box<dyn Any>>> = RefCell::default());

impl<T: Eq + Hash> From<T> for Interned<T> {
    fn from(value: T) -> Self {
        TABLES.with_borrow_mut(|tables| {
            let table =
                tables.entry(TypeId::of::<T>()).or_insert_with(|| Box::<Table<T>>::default());
            let table: &mut Table<T> = table.downcast_mut().expect("it is filed under its type");
            table.get(&value).copied().unwrap_or_else(|| {
                let new = Self(Box::leak(Box::new((table.len() as u32, value))));
                table.insert(&new.0.1, new);
                new
            })
        })
    }
}

impl<T> Interned<T> {
    pub fn get(self) -> &'static T {
        &self.0.1
    }

    /// Tells it from the others of its type.
    pub fn number(self) -> u32 {
        self.0.0
    }
}

impl<T> Deref for Interned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Interned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Interned<T> {}

impl<T> PartialEq for Interned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.0 == other.0.0
    }
}

impl<T> Eq for Interned<T> {}

impl<T> Hash for Interned<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.0.hash(hasher);
    }
}

impl<T> Ord for Interned<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.0.cmp(&other.0.0)
    }
}

impl<T> PartialOrd for Interned<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: fmt::Debug> fmt::Debug for Interned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
