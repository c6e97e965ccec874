//! The variables of one call at one point.

use std::rc::Rc;

use super::pointer::{Base, Pointer};
use super::record::Record;
use super::value::{Atom, Holds, Value};

/// How many pointers in a row are copied with their layout when a value is frozen.
const DEEPEST_COPY: usize = 5;

/// Sorted by variable. Only those that hold something take room.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory(Rc<Vec<(u32, Record)>>);

impl Memory {
    pub fn get(&self, variable: u32) -> Record {
        let found = self.0.binary_search_by_key(&variable, |(it, _)| *it);
        found.map_or(Record::EMPTY, |index| self.0[index].1)
    }

    pub fn set(&mut self, variable: u32, record: Record) {
        match self.0.binary_search_by_key(&variable, |(it, _)| *it) {
            Ok(index) if record.is_empty() => _ = Rc::make_mut(&mut self.0).remove(index),
            Ok(index) if self.0[index].1 != record => Rc::make_mut(&mut self.0)[index].1 = record,
            Err(index) if !record.is_empty() => {
                Rc::make_mut(&mut self.0).insert(index, (variable, record))
            }
            _ => {}
        }
    }

    pub fn remove(&mut self, variables: std::ops::Range<u32>) {
        if self.0.iter().any(|(variable, _)| variables.contains(variable)) {
            Rc::make_mut(&mut self.0).retain(|(variable, _)| !variables.contains(variable));
        }
    }

    pub fn join(&mut self, other: &Self) {
        if Rc::ptr_eq(&self.0, &other.0) {
            return;
        }
        let with_answers = self.0.iter().filter(|(_, record)| record.holds(Holds::ANSWER));
        let variables = with_answers.chain(other.0.iter()).map(|(variable, _)| *variable);
        for variable in Vec::from_iter(variables) {
            self.set(variable, self.get(variable).join(other.get(variable)));
        }
    }

    /// Whether `other` has all that this has, and no answer that this lacks.
    pub fn is_within(&self, other: &Self) -> bool {
        let answers =
            |record: Record| record.map(|it| it.only(|atom| matches!(atom, Atom::Answer { .. })));
        let keeps_answers = |(variable, record): &(u32, Record)| {
            !record.holds(Holds::ANSWER) || answers(*record) == answers(self.get(*variable))
        };
        self.0.iter().all(|(variable, record)| record.is_within(other.get(*variable)))
            && other.0.iter().all(keeps_answers)
    }

    /// The widening at the head of a loop: each variable that still grows loses its layout, its
    /// pointers lose their offsets, and its tokens are unnested.
    pub fn widen(&mut self, before: &Self) {
        let anywhere = |pointer: Pointer| match pointer.base {
            Base::Frozen(_) => Value::from(pointer).flattened(),
            base => Pointer::to(base).blurred().into(),
        };
        for (variable, record) in self.0.clone().iter() {
            if !record.is_within(before.get(*variable)) {
                let widened = Record::filled(
                    record.all().without_answers().map_pointers(anywhere).unnested(),
                );
                self.set(*variable, widened);
            }
        }
    }

    /// `value` with a copy of each variable that it points to, so that it can outlive this call.
    pub fn frozen(&self, value: Value) -> Value {
        self.frozen_within(value, DEEPEST_COPY)
    }

    pub fn frozen_record(&self, record: Record) -> Record {
        if !record.holds(Holds::LOCAL | Holds::ANSWER) {
            return record;
        }
        record.map(|value| self.frozen(value))
    }

    fn frozen_within(&self, value: Value, depth: usize) -> Value {
        if !value.holds(Holds::LOCAL | Holds::ANSWER) {
            return value;
        }
        value.without_answers().map_pointers(|pointer| match pointer.base {
            Base::Local(variable) if pointer.is_exact && depth > 0 => {
                let record = self.get(variable).slice(pointer.bytes());
                Pointer::frozen(record.map(|inner| self.frozen_within(inner, depth - 1)))
            }
            Base::Local(_) => self.flattened(pointer.into()),
            _ => pointer.into(),
        })
    }

    /// All that `value` leads to, with no layout and no pointer to a variable.
    pub fn flattened(&self, value: Value) -> Value {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![value], Vec::new());
        while let Some(value) = pending.pop() {
            found.push(value.map_pointers(|pointer| {
                let Base::Local(variable) = pointer.base else { return pointer.into() };
                if !seen.contains(&pointer) {
                    seen.push(pointer);
                    pending.push(self.get(variable).read(pointer.bytes()));
                }
                Value::NONE
            }));
        }
        Value::from_iter(found).flattened().without_answers()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_that_points_to_itself_is_frozen_with_what_it_holds() {
        let item: Value = Atom::Derived("A".to_owned().into()).into();
        let itself: Value = Pointer::to(Base::Local(0)).into();
        let mut memory = Memory::default();
        memory.set(0, Record::of_words(&[itself, item]));
        assert!(!memory.frozen(itself).holds(Holds::LOCAL));
        assert_eq!((memory.frozen(itself).flattened(), memory.flattened(itself)), (item, item));
    }
}
