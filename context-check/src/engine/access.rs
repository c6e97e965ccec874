//! Reading and writing through pointers.

use super::frame::Frame;
use crate::domain::{Atom, Base, Holds, Pointer, Record, Token, Value, WORD};
use crate::ir::UNBOUNDED;

impl Frame<'_, '_> {
    fn contents(&mut self, base: Base) -> Record {
        match base {
            Base::Local(variable) => self.state.memory.get(variable),
            Base::Frozen(record) => record,
            Base::Shared(object) => self.read_shared(object),
        }
    }

    /// The `size` bytes that `from` points to.
    pub fn read(&mut self, from: Value, size: u32) -> Record {
        let mut read = Record::EMPTY;
        let mut anywhere = from.only(|atom| matches!(atom, Atom::Token(_)) || atom.is_flow());
        for pointer in from.pointers() {
            let contents = self.contents(pointer.base);
            if pointer.is_exact {
                let bytes = pointer.offset..pointer.offset.saturating_add(size);
                read = read.with(contents.slice(bytes));
                continue;
            }
            anywhere = anywhere.join(self.flattened(contents.read(pointer.bytes())));
            // A flattened value may stand for a struct with this pointer as a field. Reading that
            // field gives the pointer itself.
            if let Base::Shared(_) = pointer.base {
                anywhere = anywhere.join(pointer.into());
            }
        }
        read.with(Record::at(0..size, anywhere))
    }

    /// All of what `from` points to, as far as its size is known.
    pub fn pointee(&mut self, from: Value) -> Record {
        let size = from.pointers().map(|pointer| pointer.size).max();
        self.read(from, size.unwrap_or(UNBOUNDED))
    }

    /// Replaces the `size` bytes that `to` points to, if it is sure which those are.
    pub fn write(&mut self, to: Value, size: u32, record: Record) {
        let mut pointers = to.pointers();
        if let (Some(Pointer { base: Base::Local(variable), offset, is_exact: true, .. }), None) =
            (pointers.next(), pointers.next())
        {
            // A copy of a length that is not known may leave any byte as it was.
            let end = if size == UNBOUNDED { offset } else { offset.saturating_add(size) };
            let kept = self.state.memory.get(variable).cleared(offset..end);
            return self.state.memory.set(variable, kept.with(record.shifted(offset)));
        }
        self.add(to, record);
    }

    /// Adds to what `to` points to, and takes nothing away.
    pub fn add(&mut self, to: Value, record: Record) {
        if record.is_empty() {
            return;
        }
        let record =
            if record.holds(Holds::ANSWER) { record.map(Value::without_answers) } else { record };
        let mut is_kept = false;
        for pointer in to.pointers() {
            let placed = match pointer.is_exact {
                true => record.shifted(pointer.offset),
                false => Record::at(pointer.bytes(), self.flattened(record.all())),
            };
            match pointer.base {
                Base::Local(variable) => {
                    let both = self.state.memory.get(variable).with(placed);
                    self.state.memory.set(variable, both);
                }
                Base::Shared(object) => {
                    let frozen = self.state.memory.frozen_record(placed);
                    let meant = if pointer.is_exact {
                        frozen
                    } else {
                        self.engine.meant_for(object, frozen)
                    };
                    self.add_shared(object, meant)
                }
                Base::Frozen(_) => continue,
            }
            is_kept = true;
        }
        if !is_kept && to.tokens().next().is_none() {
            self.lost = self.lost.join(self.flattened(record.all()));
        }
    }

    /// Clears a `dyn` value that has been dropped. What an
    /// async block has awaited would otherwise stay in its state, and seem part of its other fields.
    pub(super) fn forget(&mut self, dropped: Value) {
        let mut pointers = dropped.pointers();
        let (Some(Pointer { base: Base::Local(variable), offset, is_exact: true, .. }), None) =
            (pointers.next(), pointers.next())
        else {
            return;
        };
        let record = self.state.memory.get(variable);
        let start = record.slice(offset..offset.saturating_add(3 * WORD));
        let first = start.word(0);
        let words = (0..3).take_while(|index| start.word(*index) == first).count() as u32;
        if words == 2 && first.tokens().any(|token| token.code().is_some()) {
            self.state.memory.set(variable, record.cleared(offset..offset + words * WORD));
        }
    }

    /// A pointer to a new box that holds `record`.
    pub fn boxed(&mut self, record: Record) -> Value {
        let variable = self.new_variable();
        self.state.memory.set(variable, self.state.memory.get(variable).with(record));
        Pointer::to(Base::Local(variable)).into()
    }

    /// The same pointer, or one to a copy if what it leads to could not be written to.
    pub fn writable(&mut self, pointer: Value) -> Value {
        let is_writable = |atom| {
            matches!(atom, Atom::Pointer(Pointer { base: Base::Local(_) | Base::Shared(_), .. }))
        };
        let others = pointer.only(|atom| !is_writable(atom));
        if others.is_empty() && !pointer.is_empty() {
            return pointer;
        }
        let copy = self.pointee(others);
        self.boxed(copy).join(pointer.only(is_writable))
    }

    pub fn flattened(&self, value: Value) -> Value {
        self.state.memory.flattened(value)
    }

    pub fn frozen(&self, value: Value) -> Value {
        self.state.memory.frozen(value)
    }

    /// All that the arguments lead to, with no layout.
    pub fn everything(&self, arguments: &[Value]) -> Value {
        self.flattened(arguments.iter().copied().collect())
    }

    /// An argument that is passed by value, as it would lie in memory.
    ///
    /// A large one is passed as a pointer to a variable, whose size is known. A small one is passed
    /// in its words, and a value that lives for `'static` has no pointer to a variable in those.
    pub fn by_value(&mut self, words: &[Value]) -> Record {
        let first = words.first().copied().unwrap_or_default();
        let is_sized =
            |atom| matches!(atom, Atom::Pointer(it) if it.is_exact && it.size != UNBOUNDED);
        if !first.is_empty() && first.atoms().all(is_sized) {
            return self.pointee(first);
        }
        Record::filled(self.everything(words))
    }

    /// The wanted tokens that are nearest to `value`: in it, at the start of what it points to, or
    /// failing that anywhere that it leads.
    pub fn find(&mut self, value: Value, wanted: impl Fn(Token) -> bool) -> Value {
        let start = self.read(value, WORD).all();
        let near = start.only_tokens(&wanted);
        if !near.is_empty() {
            return near;
        }
        let (mut level, mut seen) = (self.flattened(value), Value::NONE);
        while level.join(seen) != seen {
            let found = level.only_tokens(&wanted);
            if !found.is_empty() {
                return found;
            }
            seen = seen.join(level);
            let behind = self.read(level, UNBOUNDED).all();
            level = self.flattened(behind);
        }
        Value::NONE
    }
}
