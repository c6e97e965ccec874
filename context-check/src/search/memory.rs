//! The local variables of one function at one point. Only those that hold a token take room.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::value::Value;

/// The end of a variable whose size is not known.
pub const UNBOUNDED: u32 = u32::MAX;

/// From a variable and a range of its bytes to what they may hold. Ranges may overlap.
#[derive(Clone, Debug, Default, PartialEq)]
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

    pub fn read(&self, variable: u32, bytes: Range<u32>) -> Value {
        self.overlapping(variable, bytes).fold(Value::NONE, |all, (_, value)| all.and(value))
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

    pub fn join(&mut self, other: &Self) {
        if Rc::ptr_eq(&self.0, &other.0) {
            return;
        }
        for ((variable, start, end), value) in other.0.iter() {
            self.add(*variable, *start..*end, *value);
        }
    }
}
