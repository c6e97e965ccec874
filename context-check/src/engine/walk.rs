//! Runs the instructions of one function, until its loops have settled.

use rustc_hash::FxHashMap;

use super::Engine;
use super::frame::{Frame, State};
use super::trace::{Action, VisitId};
use super::transfer::Output;
use crate::domain::{Atom, Base, Holds, Kind, Memory, Pointer, Record, Value, WORD};
use crate::ir::{Body, Callee, Exit, Instruction, Operand, Operation};

/// After this many rounds of a loop, the variables that still change are widened.
const EXACT_ROUNDS: usize = 5;
/// A loop that has not settled by then is reported.
const MOST_ROUNDS: usize = 40;

struct Walk<'w, 'e, 'a> {
    frame: &'w mut Frame<'e, 'a>,
    body: &'w Body,
    registers: Vec<Value>,
    /// The number that the body's first variable has in the frame.
    first_variable: u32,
    /// The memory that has come back to the start of each loop.
    loops: FxHashMap<usize, Memory>,
}

pub(super) fn run(engine: &mut Engine<'_>, id: VisitId) -> Output {
    let (function, input) = (engine.visits[id].function, engine.visits[id].input);
    let body = engine.body_of(function);
    let mut frame = Frame::new(engine, id, body.variables + input.pieces.len() as u32);
    let arguments = frame.take_input(&input, body.variables);
    let start = frame.state.clone();
    let mut walk = Walk::new(&mut frame, &body, &arguments, 0);
    let mut round = 0;
    let end = loop {
        round += 1;
        walk.frame.engine.visits[id].events.clear();
        let (end, has_changed) = walk.round(start.clone(), round > EXACT_ROUNDS);
        let is_last = round == MOST_ROUNDS || walk.frame.engine.limits.is_spent();
        if has_changed && is_last {
            walk.frame.engine.limits.give_up(function);
        }
        if !has_changed || is_last {
            break end;
        }
    };
    let (state, returned) = end.unwrap_or((start, Record::EMPTY));
    walk.frame.state = state;
    let result = body.result.map_or(returned, |variable| walk.frame.state.memory.get(variable));
    let events = &walk.frame.visit().events;
    if walk.frame.library().is_none()
        && events.iter().any(|it| matches!(it.action, Action::Install(..)))
    {
        walk.frame.note_return(result);
    }
    let result = result.with(Record::filled(walk.frame.deciding));
    let mut output = walk.frame.give_output(&input, body.variables, result);
    // An async block's first piece is its own state, which only it reads. Its changes are not given
    // back to the caller.
    if let (Some(_), Some(state), Some(before)) =
        (body.captured_bytes, output.pieces.first_mut(), input.pieces.first())
    {
        *state = *before;
    }
    output
}

/// Runs a small function with no loop as part of its caller, which saves copying its input.
pub(super) fn inline(frame: &mut Frame<'_, '_>, body: &Body, arguments: &[Value]) -> Record {
    let first = frame.new_variables(body.variables);
    let (position, start) = (frame.position, frame.state.clone());
    frame.inlined += 1;
    let (end, _) = Walk::new(frame, body, arguments, first).round(start.clone(), false);
    frame.inlined -= 1;
    let is_leaving = start.is_leaving;
    let (state, returned) = end.unwrap_or((start, Record::EMPTY));
    (frame.state, frame.position) = (State { is_leaving, ..state }, position);
    let result = body.result.map_or(returned, |variable| frame.state.memory.get(first + variable));
    frame.state.memory.remove(first..first + body.variables);
    result
}

impl<'w, 'e, 'a> Walk<'w, 'e, 'a> {
    fn new(
        frame: &'w mut Frame<'e, 'a>,
        body: &'w Body,
        arguments: &[Value],
        first_variable: u32,
    ) -> Self {
        let mut registers = vec![Value::NONE; body.registers as usize];
        for (parameter, value) in body.parameters.iter().zip(arguments) {
            registers[*parameter as usize] = *value;
        }
        for parameter in &body.parameters {
            let labels = frame.as_ingredient(|slice| slice.registers.contains(parameter));
            registers[*parameter as usize] = registers[*parameter as usize].join(labels);
        }
        Self { frame, body, registers, first_variable, loops: FxHashMap::default() }
    }

    /// Runs each block once. Returns the state at the end with what is returned, and whether
    /// something new was sent back to the start of a loop.
    fn round(&mut self, start: State, widens: bool) -> (Option<(State, Record)>, bool) {
        let mut waiting = FxHashMap::from_iter([(0, start)]);
        let mut started_with: FxHashMap<usize, Memory> = FxHashMap::default();
        let (mut end, mut returned, mut has_changed) = (None, None, false);
        for &index in &self.body.order {
            let Some(mut state) = waiting.remove(&index) else { continue };
            let block = &self.body.blocks[index];
            if block.starts_loop {
                self.loops.get(&index).into_iter().for_each(|again| state.memory.join(again));
                started_with.insert(index, state.memory.clone());
            }
            self.frame.state = state;
            for (position, instruction) in block.instructions.iter().enumerate() {
                self.move_to(index, position);
                self.step(instruction);
                self.label_ingredient(instruction);
            }
            self.move_to(index, block.instructions.len());
            match &block.exit {
                Exit::Unreachable => {}
                Exit::Return(operand) => {
                    let word = Record::of_words(&[self.value_of(*operand)]);
                    returned = Some(returned.map_or(word, |earlier| word.join(earlier)));
                    self.frame.state.is_leaving |= self.body.captured_bytes.is_some();
                    end = Some(self.joined(end, self.frame.state.clone()));
                }
                Exit::Branch { condition, targets } => {
                    let condition = self.value_of(*condition);
                    self.frame.observe_branch(condition);
                    for &(target, is_zero) in targets {
                        let taken = self.guarded(condition, is_zero);
                        if let Some(before) = started_with.get(&target) {
                            has_changed |= self.go_back(target, before, &taken.memory, widens);
                        } else {
                            let joined = self.joined(waiting.remove(&target), taken);
                            waiting.insert(target, joined);
                        }
                    }
                }
            }
        }
        (end.zip(returned), has_changed)
    }

    /// Returns whether the loop that started with `before` must be run again.
    fn go_back(&mut self, target: usize, before: &Memory, after: &Memory, widens: bool) -> bool {
        let mut both = before.clone();
        both.join(after);
        if widens {
            both.widen(before);
        }
        if both.is_within(before) {
            return false;
        }
        self.loops.entry(target).and_modify(|known| known.join(&both)).or_insert(both);
        true
    }

    /// The state on the branch that is taken if `condition` is zero, or if it is not.
    fn guarded(&mut self, condition: Value, is_zero: bool) -> State {
        let mut state = self.frame.state.clone();
        for atom in condition.atoms() {
            if let Atom::Answer { ty, is_negated } = atom
                && is_negated == is_zero
            {
                self.frame.context();
                state.context = state.context.having(ty);
            }
        }
        state
    }

    fn joined(&self, first: Option<State>, second: State) -> State {
        let Some(mut state) = first else { return second };
        state.memory.join(&second.memory);
        let (one, other) = (state.context, second.context);
        state.context = one.join(other);
        // The path that lacks a type is the one to trace back.
        let is_second = one.scope.kind == Kind::Unreachable
            || (state.context.scope == other.scope && one.scope != other.scope);
        if is_second {
            state.provenance = second.provenance;
        }
        // A default that only one path sets normally becomes uncertain. It stays certain if the
        // other path returns early, or is in a library, where that is the path on which a `Once`
        // has run before.
        let is_library = self.frame.library().is_some();
        if one.defaults != other.defaults && (is_library || state.is_leaving || second.is_leaving) {
            state.context.defaults = one.defaults.and(&other.defaults).into();
        }
        state.is_leaving &= second.is_leaving;
        state
    }

    fn move_to(&mut self, block: usize, index: usize) {
        if self.frame.inlined == 0 {
            self.frame.place = crate::ir::Place { block: block as u32, index: index as u32 };
        }
    }

    /// Labels what an instruction has read and made, if a context value is made of that.
    fn label_ingredient(&mut self, instruction: &Instruction) {
        let labels = self.frame.as_ingredient_at(self.frame.place);
        if labels.is_empty() {
            return;
        }
        let operation = &instruction.operation;
        let result = instruction.result.map(Operand::Register);
        let is_field = matches!(operation, Operation::Offset { .. });
        let read = if is_field { Vec::new() } else { operation.inputs() };
        for address in read.into_iter().chain(operation.destination()).chain(result) {
            let address = self.value_of(address);
            self.frame.label(address, labels);
        }
        if let Some(register) = instruction.result {
            self.registers[register as usize] = self.registers[register as usize].join(labels);
        }
    }

    fn step(&mut self, instruction: &Instruction) {
        self.frame.position = (std::ptr::from_ref(instruction).addr(), self.first_variable, 0);
        if self.frame.inlined == 0 {
            self.frame.location = instruction.location.or(self.frame.location);
        }
        let value = match instruction.operation {
            Operation::Load { from, size, is_pointer } => {
                let from = self.value_of(from);
                self.load(from, size, is_pointer)
            }
            Operation::Store { value, to, size } => {
                let (value, to) = (self.value_of(value), self.value_of(to));
                self.frame.observe_write(to, Record::at(0..size, value));
                return self.frame.write(to, size, Record::at(0..size, value));
            }
            Operation::Copy { from, to, size } => {
                let (from, to) = (self.value_of(from), self.value_of(to));
                let record = self.frame.read(from, size);
                self.frame.observe_write(to, record);
                return self.frame.write(to, size, record);
            }
            Operation::Offset { base, by, size } => {
                self.value_of(base).map_pointers(|pointer| pointer.moved(by, size).into())
            }
            Operation::Unsize { data, vtable } => {
                let data = self.value_of(data);
                self.frame.unsize(data, vtable)
            }
            Operation::Combine { ref operands, is_arithmetic, negates } => {
                let value: Value = operands.iter().map(|operand| self.value_of(*operand)).collect();
                if let (true, [one, other]) =
                    (is_arithmetic && value.holds(Holds::DERIVED), &operands[..])
                {
                    let (one, other) = (self.value_of(*one), self.value_of(*other));
                    self.frame.observe_comparison(one, other);
                }
                let value = if is_arithmetic { value.only(Atom::is_data) } else { value };
                if negates { value.negated() } else { value }
            }
            Operation::Call { ref callee, ref arguments, returns_into, returns_pointer } => {
                let result = self.call(callee, arguments);
                if let Some((to, size)) = returns_into {
                    let to = self.value_of(to);
                    return self.frame.write(to, size, result.slice(0..size));
                }
                if returns_pointer { result.read(0..2 * WORD) } else { number_in(result, WORD) }
            }
        };
        if let Some(register) = instruction.result {
            self.registers[register as usize] = value;
        }
    }

    fn load(&mut self, from: Value, size: u32, is_pointer: bool) -> Value {
        let whole = match from.pointers().next() {
            // The word is read with its neighbours, to tell whether it was stored on its own.
            Some(_) if !is_pointer => self.frame.read(from, size + 1),
            _ => self.frame.read(from, size),
        };
        if is_pointer { whole.all() } else { number_in(whole, size) }
    }

    fn call(&mut self, callee: &Callee, operands: &[Operand]) -> Record {
        let arguments: Vec<Value> =
            operands.iter().map(|operand| self.value_of(*operand)).collect();
        match *callee {
            Callee::Direct(symbol) => match self.frame.graph().program.find(symbol) {
                Some(function) => self.frame.call(function, &arguments),
                None => self.frame.call_opaque(None, &arguments),
            },
            Callee::Indirect { target, type_key, slot } => {
                let target = self.value_of(target);
                self.frame.call_indirect(target, (type_key, slot), &arguments)
            }
        }
    }

    fn value_of(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Plain => Value::NONE,
            Operand::Register(register) => self.registers[register as usize],
            Operand::Address { variable, offset, size } => Pointer {
                base: Base::Local(self.first_variable + variable),
                offset,
                size,
                is_exact: true,
            }
            .into(),
            Operand::Global(symbol) => {
                let first = self.body.parameters.first().map(|it| self.registers[*it as usize]);
                self.frame.global(symbol, first.unwrap_or_default())
            }
        }
    }
}

/// What a number of `size` bytes at the start of `record` holds.
///
/// A small struct may travel as a number, so a word that was stored on its own counts whole. Of a
/// flattened struct only the data counts, or each length would seem to hold every token.
fn number_in(record: Record, size: u32) -> Value {
    if !record.holds(Holds::LOCAL | Holds::SHARED | Holds::TOKEN) {
        return record.read(0..size);
    }
    let within = record.pieces().filter(|(bytes, _)| bytes.start < size);
    let is_own_word = |bytes| size == WORD && bytes == (0..WORD);
    within
        .map(|(bytes, value)| if is_own_word(bytes) { value } else { value.only(Atom::is_data) })
        .collect()
}
