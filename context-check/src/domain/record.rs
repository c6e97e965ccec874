//! What the bytes of one struct, enum or variable may hold.

use std::fmt;
use std::ops::Range;

use super::interned::Interned;
use super::value::{Holds, Measure, Value};
use crate::ir::UNBOUNDED;

pub const WORD: u32 = 8;

const MOST_PIECES: usize = 64;

/// A start, an end, and what any word between the two may hold.
type Piece = (u32, u32, Value);

/// Pieces may overlap, as the variants of an enum do. Bytes that hold nothing take no room.
#[derive(Clone, Copy, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Record(Option<Interned<(Vec<Piece>, Measure)>>);

impl Record {
    pub const EMPTY: Self = Self(None);

    /// With `value` anywhere in `bytes`.
    pub fn at(bytes: Range<u32>, value: Value) -> Self {
        Self::from_iter([(bytes, value)])
    }

    /// With `value` anywhere at all. This is the widening of every record that holds only that.
    pub fn filled(value: Value) -> Self {
        Self::at(0..UNBOUNDED, value)
    }

    pub fn of_words(words: &[Value]) -> Self {
        (0..).zip(words).map(|(at, word)| (at * WORD..(at + 1) * WORD, *word)).collect()
    }

    pub fn word(self, index: u32) -> Value {
        self.read(index * WORD..(index + 1) * WORD)
    }

    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }

    pub fn measure(self) -> Measure {
        self.0.map_or_else(Measure::default, |list| list.1)
    }

    pub fn holds(self, kinds: Holds) -> bool {
        self.measure().holds.any(kinds)
    }

    fn list(self) -> &'static [Piece] {
        self.0.map_or(&[], |list| &list.get().0)
    }

    pub fn pieces(self) -> impl Iterator<Item = (Range<u32>, Value)> {
        self.list().iter().map(|(start, end, value)| (*start..*end, *value))
    }

    fn overlapping(self, bytes: Range<u32>) -> impl Iterator<Item = (Range<u32>, Value)> {
        let before_end = self.pieces().take_while(move |(piece, _)| piece.start < bytes.end);
        before_end.filter(move |(piece, _)| piece.end > bytes.start)
    }

    pub fn read(self, bytes: Range<u32>) -> Value {
        self.overlapping(bytes).map(|(_, value)| value).collect()
    }

    pub fn all(self) -> Value {
        self.read(0..UNBOUNDED)
    }

    /// Those bytes, as a record of their own.
    pub fn slice(self, bytes: Range<u32>) -> Self {
        if bytes.start == 0 && self.list().iter().all(|(_, end, _)| *end <= bytes.end) {
            return self;
        }
        let within = |at: u32| match at.clamp(bytes.start, bytes.end) {
            UNBOUNDED => UNBOUNDED,
            at => at - bytes.start,
        };
        let pieces = self.overlapping(bytes.clone());
        pieces.map(|(piece, value)| (within(piece.start)..within(piece.end), value)).collect()
    }

    pub fn shifted(self, by: u32) -> Self {
        if by == 0 {
            return self;
        }
        let moved =
            |piece: Range<u32>| piece.start.saturating_add(by)..piece.end.saturating_add(by);
        self.pieces().map(|(piece, value)| (moved(piece), value)).collect()
    }

    /// With nothing in `bytes`.
    pub fn cleared(self, bytes: Range<u32>) -> Self {
        if self.overlapping(bytes.clone()).next().is_none() {
            return self;
        }
        let outside = self.pieces().flat_map(|(piece, value)| {
            let before = piece.start..piece.end.min(bytes.start);
            [(before, value), (piece.start.max(bytes.end)..piece.end, value)]
        });
        outside.collect()
    }

    /// With the pieces of both. Unlike a join, it is for one path, and so keeps answers.
    pub fn with(self, other: Self) -> Self {
        match (self.0, other.0) {
            (None, _) => other,
            (Some(_), None) => self,
            _ if self == other => self,
            _ => self.pieces().chain(other.pieces()).collect(),
        }
    }

    /// Without the pieces that `other` has too.
    pub fn without(self, other: Self) -> Self {
        let own = self.list().iter().filter(|piece| other.list().binary_search(piece).is_err());
        own.map(|(start, end, value)| (*start..*end, *value)).collect()
    }

    /// An answer stands only if it is the same on both paths, or `a || answer` would pass for one.
    pub fn join(self, other: Self) -> Self {
        let both = self.with(other);
        if self == other || !both.holds(Holds::ANSWER) {
            return both;
        }
        let is_agreed = |piece: &Piece| self.list().contains(piece) && other.list().contains(piece);
        let each = both.list().iter().map(|piece @ (start, end, value)| {
            (*start..*end, if is_agreed(piece) { *value } else { value.without_answers() })
        });
        each.collect()
    }

    /// Whether `other` has each atom of this at the same bytes, however its pieces are cut.
    pub fn is_within(self, other: Self) -> bool {
        let covers = |bytes: Range<u32>, atom| {
            let holding = other.pieces().filter(|(_, value)| value.contains(atom));
            let reached = holding.fold(bytes.start, |end, (piece, _)| {
                if piece.start <= end { end.max(piece.end) } else { end }
            });
            reached >= bytes.end
        };
        self == other
            || self
                .without(other)
                .pieces()
                .all(|(bytes, value)| value.atoms().all(|atom| covers(bytes.clone(), atom)))
    }

    pub fn map(self, mut change: impl FnMut(Value) -> Value) -> Self {
        self.pieces().map(|(piece, value)| (piece, change(value))).collect()
    }
}

impl FromIterator<(Range<u32>, Value)> for Record {
    fn from_iter<I: IntoIterator<Item = (Range<u32>, Value)>>(pieces: I) -> Self {
        let held =
            pieces.into_iter().filter(|(bytes, value)| !bytes.is_empty() && !value.is_empty());
        let mut list: Vec<Piece> =
            held.map(|(bytes, value)| (bytes.start, bytes.end, value)).collect();
        list.sort_unstable();
        list.dedup_by(|later, earlier| {
            let is_same_place = (later.0, later.1) == (earlier.0, earlier.1);
            if is_same_place {
                earlier.2 = earlier.2.join(later.2);
            }
            is_same_place
        });
        if list.len() > MOST_PIECES {
            list = coarsened(list);
        }
        let measure = list.iter().map(|(.., value)| value.measure()).reduce(Measure::and);
        Self(measure.map(|measure| (list, measure).into()))
    }
}

/// The widening of a record with too many pieces: each value gets one, from its first to its last.
fn coarsened(mut list: Vec<Piece>) -> Vec<Piece> {
    list.sort_unstable_by_key(|(start, _, value)| (*value, *start));
    list.dedup_by(|later, earlier| {
        let is_same = later.2 == earlier.2;
        if is_same {
            earlier.1 = earlier.1.max(later.1);
        }
        is_same
    });
    list.sort_unstable();
    list
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut map = f.debug_map();
        for (bytes, value) in self.pieces() {
            match bytes.end {
                UNBOUNDED => map.entry(&(bytes.start..), &value),
                _ => map.entry(&bytes, &value),
            };
        }
        map.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Atom;

    fn data(name: &str) -> Value {
        Atom::Derived(name.to_owned().into()).into()
    }

    #[test]
    fn fields_stay_apart_when_a_struct_is_moved() {
        let moved = Record::of_words(&[data("A"), data("B")]).shifted(24).slice(16..48);
        assert_eq!([0, 1, 2].map(|at| moved.word(at)), [Value::NONE, data("A"), data("B")]);
    }

    #[test]
    fn a_write_into_a_filled_record_leaves_the_rest() {
        let record = Record::filled(data("A")).cleared(8..16);
        assert_eq!([0, 1, 2].map(|at| record.word(at)), [data("A"), Value::NONE, data("A")]);
    }

    #[test]
    fn a_join_keeps_data_from_either_side_and_answers_from_both() {
        let answer: Value = Atom::Answer { ty: "T".to_owned().into(), is_negated: false }.into();
        let one = Record::of_words(&[answer, answer, data("A")]);
        let other = Record::of_words(&[answer, Value::NONE, data("B")]);
        let joined = Record::of_words(&[answer, Value::NONE, data("A").join(data("B"))]);
        assert_eq!((one.join(other), other.join(one)), (joined, joined));
    }
}
