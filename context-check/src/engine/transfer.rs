//! What a call takes from its caller's memory, and what it gives back.
//!
//! A callee gets a copy of each piece of memory that its arguments lead to, numbered in the order
//! met. So calls with the same values have the same input, wherever those values lie, and one visit
//! serves them all.

use super::frame::Frame;
use crate::domain::{Base, Holds, Interned, Measure, Memory, Pointer, Record, Types, Value};

/// How many pieces of memory are copied with their layout. The rest is flattened.
const MOST_PIECES: usize = 24;

/// `Base::Local` counts the pieces.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct Input {
    pub arguments: Vec<Value>,
    pub pieces: Vec<Record>,
}

/// Its pieces are those of the input as the call left them, and then the boxes that it made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    pub result: Record,
    pub pieces: Vec<Record>,
    pub lost: Value,
    pub defaults: Option<Interned<Types>>,
}

impl Input {
    pub fn measure(&self) -> Measure {
        let pieces = self.pieces.iter().map(|piece| piece.measure());
        let arguments = self.arguments.iter().map(|argument| argument.measure());
        pieces.chain(arguments).fold(Measure::default(), Measure::and)
    }

    /// All that it holds, with no layout.
    pub fn flattened(&self) -> Value {
        Memory::default().flattened(self.values().collect())
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        let pieces = self.pieces.iter().flat_map(|piece| piece.pieces()).map(|(_, value)| value);
        pieces.chain(self.arguments.iter().copied())
    }
}

impl Output {
    pub fn join(&self, other: &Self) -> Self {
        let piece = |of: &Self, index: usize| of.pieces.get(index).copied().unwrap_or_default();
        let count = self.pieces.len().max(other.pieces.len());
        Self {
            result: self.result.join(other.result),
            pieces: (0..count).map(|index| piece(self, index).join(piece(other, index))).collect(),
            lost: self.lost.join(other.lost),
            defaults: other.defaults,
        }
    }
}

/// Numbers the pieces of `memory` that values lead to.
struct Numbering<'m> {
    memory: &'m Memory,
    sources: Vec<Pointer>,
}

impl Numbering<'_> {
    /// `source` says which piece a pointer belongs to, if it is worth one.
    fn value(&mut self, value: Value, source: impl Fn(Pointer) -> Option<Pointer>) -> Value {
        if !value.holds(Holds::LOCAL) {
            return value;
        }
        value.map_pointers(|pointer| {
            let Base::Local(_) = pointer.base else { return pointer.into() };
            let Some(source) = source(pointer) else { return Value::NONE };
            let index =
                self.sources.iter().position(|it| *it == source).unwrap_or(self.sources.len());
            if index == self.sources.len() {
                if index >= MOST_PIECES {
                    return self.memory.flattened(pointer.into());
                }
                self.sources.push(source);
            }
            let (base, offset) = (Base::Local(index as u32), pointer.offset - source.offset);
            Pointer { base, offset, ..pointer }.into()
        })
    }

    /// The contents of each piece, which may lead to more.
    fn pieces(&mut self, source: impl Fn(Pointer) -> Option<Pointer>) -> Vec<Record> {
        let mut pieces = Vec::new();
        while let Some(pointer @ Pointer { base: Base::Local(variable), .. }) =
            self.sources.get(pieces.len()).copied()
        {
            let record = self.memory.get(variable).slice(pointer.bytes());
            let has_pointers = record.holds(Holds::LOCAL);
            pieces.push(if has_pointers {
                record.map(|it| self.value(it, &source))
            } else {
                record
            });
        }
        pieces
    }
}

/// `record` with each piece's number replaced by the place that it stands for.
fn placed(record: Record, places: &[Pointer]) -> Record {
    if !record.holds(Holds::LOCAL) {
        return record;
    }
    record.map(|value| placed_value(value, places))
}

fn placed_value(value: Value, places: &[Pointer]) -> Value {
    value.map_pointers(|pointer| match pointer.base {
        Base::Local(index) => places.get(index as usize).map_or(Value::NONE, |place| {
            let offset = place.offset.saturating_add(pointer.offset);
            // A pointer that lost its place in the piece is still within it.
            let size = if pointer.is_exact { pointer.size } else { pointer.size.min(place.size) };
            Pointer { base: place.base, offset, size, ..pointer }.into()
        }),
        _ => pointer.into(),
    })
}

impl Frame<'_, '_> {
    /// A callee's input, with the place that each piece is from.
    pub(super) fn copy_out(&self, arguments: &[Value]) -> (Input, Vec<Pointer>) {
        let mut numbering = Numbering { memory: &self.state.memory, sources: Vec::new() };
        let source = |pointer: Pointer| Some(pointer.blurred());
        let arguments = arguments.iter().map(|value| numbering.value(*value, source)).collect();
        (Input { arguments, pieces: numbering.pieces(source) }, numbering.sources)
    }

    /// Starts a visit. Its pieces become the variables from `first` on. Returns the arguments.
    pub(super) fn take_input(&mut self, input: &Input, first: u32) -> Vec<Value> {
        let places = places_from(first, input.pieces.len());
        for (variable, piece) in (first..).zip(&input.pieces) {
            self.state.memory.set(variable, placed(*piece, &places));
        }
        input.arguments.iter().map(|value| placed_value(*value, &places)).collect()
    }

    /// Ends that visit.
    pub(super) fn give_output(&self, input: &Input, first: u32, result: Record) -> Output {
        let memory = &self.state.memory;
        let given = first..first + input.pieces.len() as u32;
        let mut numbering = Numbering { memory, sources: places_from(first, input.pieces.len()) };
        // A box with nothing in it would only tell inputs apart that are the same.
        let source = |pointer: Pointer| match pointer.base {
            Base::Local(it) if !given.contains(&it) && memory.get(it).is_empty() => None,
            base => Some(Pointer::to(base)),
        };
        Output {
            result: result.map(|value| numbering.value(value, source)),
            pieces: numbering.pieces(source),
            lost: self.lost,
            defaults: Some(self.state.context.defaults),
        }
    }

    /// Writes back what a callee has changed, and returns its result.
    pub(super) fn copy_in(
        &mut self,
        input: &Input,
        mut places: Vec<Pointer>,
        output: &Output,
    ) -> Record {
        while places.len() < output.pieces.len() {
            places.push(Pointer::to(Base::Local(self.new_variable())));
        }
        for (index, (after, place)) in output.pieces.iter().zip(&places).enumerate() {
            let before = input.pieces.get(index).copied().unwrap_or_default();
            let (Base::Local(variable), true) = (place.base, before != *after) else { continue };
            // Two pieces may overlap, so only what has changed is written.
            let moved = |record: Record| placed(record, &places).shifted(place.offset);
            let mut record = self.state.memory.get(variable);
            let gone = before.without(*after);
            for (bytes, _) in gone.shifted(place.offset).pieces() {
                record = record.cleared(bytes);
            }
            let written = if gone.is_empty() { after.without(before) } else { *after };
            let written = moved(written.slice(0..place.size));
            self.state.memory.set(variable, record.with(written));
        }
        placed(output.result, &places)
    }
}

fn places_from(first: u32, count: usize) -> Vec<Pointer> {
    (first..).take(count).map(|variable| Pointer::to(Base::Local(variable))).collect()
}
