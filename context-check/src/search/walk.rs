//! Follows tokens through the instructions of one function.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::calls::Outcome;
use super::context::{Context, Kind};
use super::memory::{Memory, UNBOUNDED};
use super::pass::Pass;
use super::trail::Cursor;
use super::value::{Token, Value};
use crate::ir::{Body, Callee, Exit, Instruction, Operand, Operation};
use crate::libraries::standard;

/// A loop that wraps its own result would never settle.
const MOST_ROUNDS: usize = 4;
/// How far a write through a pointer is traced back. Owners can form a cycle.
const MOST_OWNERS: usize = 8;

#[derive(Clone)]
struct State {
    cursor: Cursor,
    memory: Memory,
    /// It is on its way out, through a `?` or to wait.
    is_leaving: bool,
}

pub(super) struct Walk<'p, 'a> {
    pass: &'p mut Pass<'a>,
    body: &'p Body,
    arguments: &'p [Value],
    registers: Vec<Value>,
    is_users: bool,
    steps: u32,
}

impl<'p, 'a> Walk<'p, 'a> {
    /// Leaves `cursor` at the function's end.
    pub(super) fn run(
        pass: &'p mut Pass<'a>,
        cursor: &mut Cursor,
        body: &'p Body,
        arguments: &'p [Value],
    ) -> Outcome {
        let is_users = pass.judge.is_users(pass.name_at(cursor));
        let mut walk = Self {
            pass,
            body,
            arguments,
            registers: vec![Value::NONE; body.numbers],
            is_users,
            steps: 0,
        };
        let start = walk.start(*cursor);
        let mut from_loops = FxHashMap::default();
        let mut end = None;
        for _ in 0..MOST_ROUNDS {
            let has_changed;
            (end, has_changed) = walk.round(start.clone(), &mut from_loops);
            if !has_changed {
                break;
            }
        }
        let Some((state, returned)) = end else { return Outcome::default() };
        *cursor = state.cursor;
        walk.outcome(&state.memory, returned)
    }

    fn start(&mut self, cursor: Cursor) -> State {
        let mut memory = Memory::default();
        for (parameter, value) in self.body.parameters.iter().zip(self.arguments) {
            match *parameter {
                Operand::Address { variable, .. } => memory.add(variable, 0..UNBOUNDED, *value),
                Operand::Register(register) => self.registers[register as usize] = *value,
                _ => {}
            }
        }
        let captured = self.arguments.first().copied().unwrap_or_default();
        for field in self.body.state_fields.iter().flatten() {
            memory.add(*field, 0..UNBOUNDED, captured);
        }
        State { cursor, memory, is_leaving: false }
    }

    fn outcome(&self, memory: &Memory, returned: Value) -> Outcome {
        let whole = |variable| memory.read(variable, 0..UNBOUNDED).without_answers();
        let stored = self.body.parameters.iter().zip(self.arguments).map(|(parameter, before)| {
            match *parameter {
                Operand::Address { variable, .. } if self.body.state_fields.is_none() => {
                    whole(variable).without(*before)
                }
                _ => Value::NONE,
            }
        });
        Outcome { result: self.body.result.map_or(returned, whole), stored: stored.collect() }
    }

    /// Runs each block once. Returns the state at the end with what is returned, and whether
    /// something new was sent back to the start of a loop.
    fn round(
        &mut self,
        start: State,
        from_loops: &mut FxHashMap<usize, State>,
    ) -> (Option<(State, Value)>, bool) {
        let mut waiting = FxHashMap::from_iter([(0, start)]);
        let mut started_with: FxHashMap<usize, Memory> = FxHashMap::default();
        let (mut end, mut returned, mut has_changed) = (None, Value::NONE, false);
        for &index in &self.body.order {
            let Some(mut state) = waiting.remove(&index) else { continue };
            let block = &self.body.blocks[index];
            if block.starts_loop {
                from_loops
                    .get(&index)
                    .into_iter()
                    .for_each(|again| state.memory.join(&again.memory));
                started_with.insert(index, state.memory.clone());
            }
            block.instructions.iter().for_each(|instruction| self.step(&mut state, instruction));
            match &block.exit {
                Exit::Unreachable => {}
                Exit::Return(operand) => {
                    returned = returned.and(self.value_of(&mut state, *operand));
                    state.is_leaving |= self.body.state_fields.is_some();
                    end = Some(self.joined(end, state));
                }
                Exit::Branch { condition, targets } => {
                    let condition = self.value_of(&mut state, *condition);
                    for &(target, is_zero) in targets {
                        let taken = State {
                            cursor: guarded(state.cursor, condition, is_zero),
                            ..state.clone()
                        };
                        let Some(before) = started_with.get(&target) else {
                            let joined = self.joined(waiting.remove(&target), taken);
                            waiting.insert(target, joined);
                            continue;
                        };
                        let again = self.joined(from_loops.remove(&target), taken);
                        has_changed |= again.memory.has_more_than(before);
                        from_loops.insert(target, again);
                    }
                }
            }
        }
        (end.map(|state| (state, returned)), has_changed)
    }

    fn joined(&self, first: Option<State>, second: State) -> State {
        let Some(mut state) = first else { return second };
        state.memory.join(&second.memory);
        let (one, other) = (state.cursor.context, second.cursor.context);
        if one.place.kind == Kind::Unreachable {
            state.cursor = second.cursor;
        } else if one != other {
            let mut context: Context = one.either(&other);
            // A path that leaves early does not get to what needs the default. Nor do a library's
            // other paths, or like that of `Once` they have been through before.
            if !self.is_users || state.is_leaving || second.is_leaving {
                context.defaults = one.defaults.and(&other.defaults).into();
            }
            state.cursor.context = context.into();
        }
        state.is_leaving &= second.is_leaving;
        state
    }

    fn step(&mut self, state: &mut State, instruction: &Instruction) {
        self.steps += 1;
        state.cursor.site.order = self.steps;
        state.cursor.site.location = instruction.location.or(state.cursor.site.location);
        let value = match &instruction.operation {
            Operation::Load { from, size, is_pointer } => {
                let value = match *from {
                    Operand::Address { variable, offset } => {
                        state.memory.read(variable, bytes(offset, *size))
                    }
                    other => self.value_of(state, other),
                };
                if *is_pointer { value } else { value.only(Token::is_answer) }
            }
            Operation::Store { value, to, size } => {
                let value = self.value_of(state, *value);
                return self.write(state, *to, *size, &[(0..*size, value)]);
            }
            Operation::Copy { from, to, size } => {
                let pieces = match *from {
                    Operand::Address { variable, offset } => {
                        state.memory.pieces(variable, bytes(offset, *size))
                    }
                    other => vec![(0..*size, self.value_of(state, other))],
                };
                return self.write(state, *to, *size, &pieces);
            }
            Operation::Unsize { data, vtable } => {
                let inner = self.value_of(state, *data).without_answers();
                self.pass.code(&mut state.cursor, *vtable, inner, self.arguments)
            }
            Operation::Combine { operands, negates } => {
                let value = operands
                    .iter()
                    .fold(Value::NONE, |all, operand| all.and(self.value_of(state, *operand)));
                if *negates { value.negated() } else { value }
            }
            Operation::Call { callee, arguments, returns_into, returns_pointer } => {
                let result = self.call(state, callee, arguments);
                if let Some((to, size)) = returns_into {
                    return self.write(state, *to, *size, &[(0..*size, result)]);
                }
                if *returns_pointer { result } else { result.only(Token::is_answer) }
            }
        };
        if let Some(register) = instruction.result {
            self.registers[register as usize] = value;
        }
    }

    fn call(&mut self, state: &mut State, callee: &Callee, operands: &[Operand]) -> Value {
        let arguments: Vec<Value> =
            operands.iter().map(|operand| self.value_of(state, *operand)).collect();
        let outcome = match *callee {
            Callee::Direct(symbol) => match self.pass.graph.program.find(symbol) {
                Some(function) => {
                    state.is_leaving |=
                        standard::returns_error(self.pass.graph.program.name(function));
                    self.pass.call(&mut state.cursor, function, &arguments)
                }
                None => Outcome::unseen(&arguments),
            },
            Callee::Indirect { target, type_key, slot } => {
                let target = self.value_of(state, target);
                self.pass.call_indirect(&mut state.cursor, target, (type_key, slot), &arguments)
            }
        };
        for (operand, stored) in operands.iter().zip(outcome.stored) {
            self.add_through(state, *operand, stored);
        }
        outcome.result
    }

    fn value_of(&mut self, state: &mut State, operand: Operand) -> Value {
        match operand {
            Operand::Plain => Value::NONE,
            Operand::Register(register) => self.registers[register as usize],
            Operand::Address { variable, offset } => state.memory.read(variable, offset..UNBOUNDED),
            Operand::Global(symbol) => {
                self.pass.code(&mut state.cursor, symbol, Value::NONE, self.arguments)
            }
        }
    }

    fn write(&mut self, state: &mut State, to: Operand, size: u32, pieces: &[(Range<u32>, Value)]) {
        let Operand::Address { variable, offset } = to else {
            return pieces
                .iter()
                .for_each(|(_, value)| self.add_through(state, to, value.without_answers()));
        };
        if offset == 0
            && self.body.state_fields.as_ref().is_some_and(|fields| fields.contains(&variable))
        {
            state.memory.clear_unbounded(variable);
        }
        state.memory.clear(variable, bytes(offset, size));
        for (piece, value) in pieces {
            state.memory.add(
                variable,
                offset.saturating_add(piece.start)..offset.saturating_add(piece.end),
                *value,
            );
        }
    }

    /// Adds `value` to what `pointer` leads to, and to whatever the pointer was taken from.
    fn add_through(&mut self, state: &mut State, pointer: Operand, value: Value) {
        if value.is_empty() {
            return;
        }
        let owner = |operand: &Operand| self.body.owners.get(&operand.number()?).copied();
        for operand in std::iter::successors(Some(pointer), owner).take(MOST_OWNERS) {
            match operand {
                Operand::Register(register) => {
                    self.registers[register as usize] = self.registers[register as usize].and(value)
                }
                Operand::Address { variable, offset } => {
                    state.memory.remove(variable, value.layered_routes());
                    state.memory.add(
                        variable,
                        offset..self.body.sizes.get(&variable).copied().unwrap_or(UNBOUNDED),
                        value,
                    );
                }
                Operand::Plain | Operand::Global(_) => {}
            }
        }
    }
}

fn bytes(offset: u32, size: u32) -> Range<u32> {
    offset..offset.saturating_add(size)
}

/// On the branch that is taken if `condition` is zero, or if it is not.
pub(super) fn guarded(cursor: Cursor, condition: Value, is_zero: bool) -> Cursor {
    condition.tokens().fold(cursor, |cursor, token| match *token {
        Token::Answer { ty, is_negated } if is_negated == is_zero => {
            cursor.under(cursor.context.having(ty))
        }
        _ => cursor,
    })
}
