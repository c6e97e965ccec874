//! The local variables of one function at one point. Only those that hold a token take room.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::value::Value;

/// The end of a variable whose size is not known.
pub const UNBOUNDED: u32 = u32::MAX;

/// From a variable and a range of its bytes to what they may hold. Ranges may overlap.
#[derive(Clone, Debug, Default)]
pub struct Memory(Rc<BTreeMap<(u32, u32, u32), Value>>);

impl Memory {
    fn overlapping(
        &self,
        variable: u32,
        bytes: Range<u32>,
    ) -> impl Iterator<Item = (Range<u32>, Value)> {
        let before_end = self.0.range((variable, 0, 0)..(variable, bytes.end, 0));
        before_end
            .filter(move |((.., end), _)| *end > bytes.start)
            .map(|((_, start, end), value)| (*start..*end, *value))
    }

    /// A struct that holds a router seems to hold its routes in every field. So once one field has
    /// them beneath a layer, those in the others don't count.
    pub fn read(&self, variable: u32, bytes: Range<u32>) -> Value {
        let pieces = self.overlapping(variable, bytes).map(|(_, value)| value);
        pieces
            .reduce(|one, other| {
                one.without(other.layered_routes()).and(other.without(one.layered_routes()))
            })
            .unwrap_or_default()
    }

    /// The same piece by piece, with offsets from the start of `bytes`.
    pub fn pieces(&self, variable: u32, bytes: Range<u32>) -> Vec<(Range<u32>, Value)> {
        let within = |at: u32| at.clamp(bytes.start, bytes.end) - bytes.start;
        self.overlapping(variable, bytes.clone())
            .map(|(piece, value)| (within(piece.start)..within(piece.end), value))
            .collect()
    }

    pub fn add(&mut self, variable: u32, bytes: Range<u32>, value: Value) {
        let key = (variable, bytes.start, bytes.end);
        let before = self.0.get(&key).copied().unwrap_or_default();
        let after = before.and(value);
        if after != before && !bytes.is_empty() {
            Rc::make_mut(&mut self.0).insert(key, after);
        }
    }

    pub fn remove(&mut self, variable: u32, unwanted: Value) {
        for (piece, value) in Vec::from_iter(self.overlapping(variable, 0..UNBOUNDED)) {
            if value.without(unwanted) != value {
                Rc::make_mut(&mut self.0)
                    .insert((variable, piece.start, piece.end), value.without(unwanted));
            }
        }
    }

    pub fn clear(&mut self, variable: u32, bytes: Range<u32>) {
        for (piece, value) in Vec::from_iter(self.overlapping(variable, bytes.clone())) {
            Rc::make_mut(&mut self.0).remove(&(variable, piece.start, piece.end));
            self.add(variable, piece.start..bytes.start, value);
            self.add(variable, bytes.end..piece.end, value);
        }
    }

    /// Forgets what the variable was only assumed to hold, for want of its size.
    pub fn clear_unbounded(&mut self, variable: u32) {
        for (piece, _) in Vec::from_iter(self.overlapping(variable, UNBOUNDED - 1..UNBOUNDED)) {
            Rc::make_mut(&mut self.0).remove(&(variable, piece.start, piece.end));
        }
    }

    pub fn has_more_than(&self, other: &Self) -> bool {
        let is_new = |(key, value): (_, &Value)| {
            !value
                .without(other.0.get(key).copied().unwrap_or_default())
                .without_answers()
                .is_empty()
        };
        !Rc::ptr_eq(&self.0, &other.0) && self.0.iter().any(is_new)
    }

    pub fn join(&mut self, other: &Self) {
        if Rc::ptr_eq(&self.0, &other.0) {
            return;
        }
        // An answer stands only if it is the same on both paths, or `a || answer` would pass for one.
        let agreed = |value: Value, key, with: &Self| {
            let theirs = with.0.get(&key).copied().unwrap_or_default();
            if value == theirs { value } else { value.without_answers() }
        };
        let doubted: Vec<_> = self
            .0
            .iter()
            .map(|(key, value)| (*key, *value, agreed(*value, *key, other)))
            .filter(|(_, before, after)| before != after)
            .collect();
        for (key, _, value) in doubted {
            Rc::make_mut(&mut self.0).insert(key, value);
        }
        for (key @ (variable, start, end), value) in other.0.iter() {
            self.add(*variable, *start..*end, agreed(*value, *key, self));
        }
    }
}
