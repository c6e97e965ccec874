//! Reads a function's text as a [`Body`].
//!
//! LLVM keeps a pair such as `{ ptr, ptr }` in one register. Here it gets a variable of two words,
//! so that a register always holds a single word.

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::body::{Block, Body, Callee, Exit, Instruction, Operand, Operation, UNBOUNDED};
use super::summary::Symbol;
use super::text::{
    can_hold_pointer, find, names_after, number_after, size_of_type, split_list, split_name,
};

const WORD: u32 = 8;
const PAIR: u32 = 2 * WORD;

impl Body {
    pub fn parse(text: &str) -> Self {
        let (header, lines) = text.split_once('\n').unwrap_or((text, ""));
        let is_async = memmem::find(lines.as_bytes(), b"async_fn_resumed").is_some();
        let mut parser = Parser { is_async, ..Parser::default() };
        parser.operands.reserve(text.len() / 128);
        parser.read_parameters(header);
        let mut lines = lines.lines();
        while let Some(line) = lines.next() {
            match line.strip_prefix("  ") {
                Some(switch) if switch.starts_with("switch ") => {
                    let cases = lines.by_ref().take_while(|line| !line.starts_with("  ]"));
                    parser.read_switch(switch, cases);
                }
                Some(instruction) => parser.read_instruction(instruction),
                None if line.is_empty() || line.starts_with([';', '}']) => {}
                None => parser.block = parser.block_named(split_name(line).0),
            }
        }
        parser.finish()
    }
}

#[derive(Default)]
struct Parser<'a> {
    body: Body,
    is_async: bool,
    block: usize,
    location: Option<u32>,
    blocks: FxHashMap<&'a str, usize>,
    operands: FxHashMap<&'a str, Operand>,
    /// The constant offset that each pointer was moved by, and the vtable slot that each was read from.
    offsets: FxHashMap<&'a str, u32>,
    slots: FxHashMap<&'a str, u32>,
    /// The offset of each register that points to a field of an async block's state.
    state_fields: FxHashMap<u32, u32>,
}

fn without_prefix<'a>(text: &'a str, prefix: &str) -> &'a str {
    text.strip_prefix(prefix).unwrap_or(text)
}

fn is_vtable(operand: &str) -> bool {
    operand.starts_with("ptr") && find(operand, "@vtable.").is_some()
}

/// The last local name in an operand such as `ptr align 8 %x`.
fn local_in(text: &str) -> Option<&str> {
    names_after('%', text).last().map(|(name, _)| name)
}

/// The address of a pair's first or second word.
fn half(pair: Operand, index: &str) -> Operand {
    match pair {
        Operand::Address { variable, .. } if index != "0" => {
            Operand::Address { variable, offset: WORD, size: WORD }
        }
        first => first,
    }
}

impl<'a> Parser<'a> {
    fn register(&mut self) -> u32 {
        self.body.registers += 1;
        self.body.registers - 1
    }

    fn variable(&mut self, size: u32) -> Operand {
        self.body.variables += 1;
        Operand::Address { variable: self.body.variables - 1, offset: 0, size }
    }

    /// Blocks are not printed in the order that they run, so a name may be used first.
    fn local(&mut self, name: &'a str) -> Operand {
        let next = Operand::Register(self.body.registers);
        let operand = *self.operands.entry(name).or_insert(next);
        self.body.registers += u32::from(operand == next);
        operand
    }

    fn pair(&mut self, name: Option<&'a str>) -> Operand {
        let Some(name) = name else { return Operand::Plain };
        if !self.operands.contains_key(name) {
            let variable = self.variable(PAIR);
            self.operands.insert(name, variable);
        }
        self.operands[name]
    }

    /// The pair that an operand names, or a new one for a constant, such as a `&'static dyn`.
    fn pair_in(&mut self, text: &'a str) -> Operand {
        let Some((name, _)) = names_after('@', text).last() else {
            return self.pair(local_in(text));
        };
        let pair = self.variable(PAIR);
        self.push(
            None,
            Operation::Store { value: Operand::Global(Symbol::of(name)), to: pair, size: PAIR },
        );
        pair
    }

    fn operand(&mut self, text: &'a str) -> Operand {
        match (names_after('@', text).next(), local_in(text)) {
            (Some((name, _)), _) => Operand::Global(Symbol::of(name)),
            (None, Some(name)) => self.local(name),
            (None, None) => Operand::Plain,
        }
    }

    fn block_named(&mut self, name: &'a str) -> usize {
        *self.blocks.entry(name).or_insert_with(|| {
            self.body.blocks.push(Block::default());
            self.body.blocks.len() - 1
        })
    }

    fn result(&mut self, size: u32) -> Operand {
        let variable = *self.body.result.get_or_insert(self.body.variables);
        self.body.variables = self.body.variables.max(variable + 1);
        Operand::Address { variable, offset: 0, size }
    }

    fn read_parameters(&mut self, header: &'a str) {
        let list = names_after('@', header).next().and_then(|(_, rest)| rest.strip_prefix('('));
        for parameter in split_list(list.unwrap_or("")) {
            let Some(name) = local_in(parameter) else { continue };
            if let Some(size) = number_after(parameter, "sret([") {
                let result = self.result(size);
                self.operands.insert(name, result);
            } else if let Operand::Register(register) = self.local(name) {
                self.body.parameters.push(register);
            }
        }
    }

    fn read_instruction(&mut self, line: &'a str) {
        let (name, text) = match line.strip_prefix('%').map(split_name) {
            Some((name, rest)) => (Some(name), without_prefix(rest, " = ")),
            None => (None, line),
        };
        self.location = number_after(line, "!dbg !");
        let (opcode, rest) = without_prefix(text, "tail ").split_once(' ').unwrap_or((text, ""));
        let rest = without_prefix(without_prefix(rest, "atomic "), "volatile ");
        let Some(operation) = self.read_operation(name, opcode, rest) else { return };
        let result = match name.map(|name| self.local(name)) {
            Some(Operand::Register(register)) => Some(register),
            _ => None,
        };
        self.push(result, operation);
    }

    fn read_operation(
        &mut self,
        name: Option<&'a str>,
        opcode: &str,
        rest: &'a str,
    ) -> Option<Operation> {
        if opcode == "call" {
            return self.read_call(name, rest);
        }
        let mut items = split_list(rest);
        items.retain(|item| !item.starts_with('!'));
        Some(match (opcode, name, &items[..]) {
            ("alloca", Some(name), [ty, ..]) => {
                let variable = self.variable(size_of_type(ty));
                self.operands.insert(name, variable);
                return None;
            }
            ("getelementptr", Some(name), [ty, base, indices @ ..]) => {
                self.read_offset(name, ty, base, indices)?
            }
            ("load", Some(name), [ty, from, ..]) => {
                if find(rest, "!invariant.load").is_some() {
                    let offset = local_in(from).and_then(|from| self.offsets.get(from));
                    self.slots.insert(name, offset.copied().unwrap_or(0));
                }
                let (from, size) = (self.operand(from), size_of_type(ty));
                Operation::Load { from, size, is_pointer: can_hold_pointer(ty) }
            }
            ("store", _, [value, to, ..]) => self.read_store(value, to),
            ("extractvalue", _, [pair, index, ..]) => {
                let from = half(self.pair_in(pair), index);
                let types = split_list(without_prefix(pair, "{"));
                let ty = types.get(usize::from(*index != "0")).unwrap_or(&"ptr");
                Operation::Load { from, size: WORD, is_pointer: can_hold_pointer(ty) }
            }
            ("insertvalue", _, [pair, value, index, ..]) => {
                self.read_insertion(name, pair, value, index)
            }
            ("br", _, items) => {
                self.read_branch(items);
                return None;
            }
            ("ret", _, [pair]) if pair.starts_with('{') => {
                self.body.blocks[self.block].exit = Exit::Return(Operand::Plain);
                let (from, to) = (self.pair_in(pair), self.result(PAIR));
                Operation::Copy { from, to, size: PAIR }
            }
            ("ret", _, [value, ..]) => {
                self.body.blocks[self.block].exit = Exit::Return(self.operand(value));
                return None;
            }
            ("phi", ..) => {
                let incoming =
                    items.iter().filter_map(|item| item.rsplit_once('[')?.1.split(',').next());
                let operands = incoming.map(|value| self.operand(value)).collect();
                Operation::Combine { operands, is_arithmetic: false, negates: false }
            }
            (_, Some(_), items) => Operation::Combine {
                operands: items.iter().map(|item| self.operand(item)).collect(),
                is_arithmetic: !matches!(opcode, "select" | "ptrtoint" | "inttoptr" | "bitcast"),
                negates: opcode == "xor" && items.get(1) == Some(&"true"),
            },
            _ => return None,
        })
    }

    fn push(&mut self, result: Option<u32>, operation: Operation) {
        let instruction = Instruction { result, operation, location: self.location };
        self.body.blocks[self.block].instructions.push(instruction);
    }

    fn computed(&mut self, operation: Operation) -> Operand {
        let register = self.register();
        self.push(Some(register), operation);
        Operand::Register(register)
    }

    /// A vtable always comes straight after the pointer that it describes.
    fn read_arguments(&mut self, items: &[&'a str]) -> Vec<Operand> {
        let mut operands: Vec<Operand> = Vec::new();
        for item in items {
            let mut operand = self.operand(item);
            if let (true, Operand::Global(vtable), Some(data)) =
                (is_vtable(item), operand, operands.last_mut())
            {
                operand = self.computed(Operation::Unsize { data: *data, vtable });
                *data = operand;
            }
            operands.push(operand);
        }
        operands
    }

    /// A vtable's store repeats the store before it, so that both halves get the `dyn` value.
    fn read_store(&mut self, text: &'a str, to: &'a str) -> Operation {
        let (mut value, to) = (self.operand(text), self.operand(to));
        if let (true, Operand::Global(vtable)) = (is_vtable(text), value) {
            let mut earlier = self.body.blocks[self.block].instructions.iter().rev();
            let first_half = earlier.find_map(|instruction| match instruction.operation {
                Operation::Store { value, to, .. } => Some((value, to)),
                _ => None,
            });
            if let Some((data, to)) = first_half {
                value = self.computed(Operation::Unsize { data, vtable });
                self.push(None, Operation::Store { value, to, size: WORD });
            }
        }
        Operation::Store { value, to, size: size_of_type(text) }
    }

    fn read_insertion(
        &mut self,
        name: Option<&'a str>,
        earlier: &'a str,
        text: &'a str,
        index: &str,
    ) -> Operation {
        let (from, pair) = (self.pair_in(earlier), self.pair(name));
        self.push(None, Operation::Copy { from, to: pair, size: PAIR });
        let mut value = self.operand(text);
        if let (true, Operand::Global(vtable)) = (is_vtable(text), value) {
            let data = self.computed(Operation::Load { from, size: WORD, is_pointer: true });
            value = self.computed(Operation::Unsize { data, vtable });
            self.push(None, Operation::Store { value, to: pair, size: WORD });
        }
        Operation::Store { value, to: half(pair, index), size: WORD }
    }

    /// A constant offset into a variable needs no instruction.
    fn read_offset(
        &mut self,
        name: &'a str,
        ty: &str,
        base: &'a str,
        indices: &[&str],
    ) -> Option<Operation> {
        let index = indices.first().and_then(|index| number_after::<u32>(index, "i64 "));
        let by = index.filter(|index| ty.ends_with(" i8") || ty == "i8" || *index == 0);
        self.offsets.extend(by.map(|by| (name, by)));
        let base = self.operand(base);
        if let (Operand::Address { variable, offset, .. }, Some(by), false) =
            (base, by, self.operands.contains_key(name))
        {
            let offset = offset.saturating_add(by);
            self.operands.insert(name, Operand::Address { variable, offset, size: UNBOUNDED });
            return None;
        }
        if let (true, Operand::Register(0), Some(by), Operand::Register(field)) =
            (self.is_async, base, by, self.local(name))
        {
            // The first field that it looks at says how far it has run. Its captures lie before it.
            if self.block == 0 {
                self.body.captured_bytes.get_or_insert(by);
            }
            self.state_fields.insert(field, by);
        }
        Some(Operation::Offset { base, by, size: UNBOUNDED })
    }

    fn read_call(&mut self, result: Option<&'a str>, text: &'a str) -> Option<Operation> {
        let sigil = text.find(['@', '%'])?;
        let (name, rest) = split_name(&text[sigil + 1..]);
        let mut items = split_list(rest.strip_prefix('(')?);
        let is_direct = text[sigil..].starts_with('@');
        if is_direct && name.starts_with("llvm.mem") {
            let [to, from, size, ..] = items[..] else { return None };
            let size = number_after(size, "i64 ").unwrap_or(UNBOUNDED);
            return Some(Operation::Copy { from: self.operand(from), to: self.operand(to), size });
        }
        let returned = &text[..sigil];
        let returns_into = match items.first().and_then(|first| number_after(first, "sret([")) {
            Some(size) => Some((self.operand(items.remove(0)), size)),
            None => returned.contains('{').then(|| (self.pair(result), PAIR)),
        };
        if is_direct && name.starts_with("llvm.") && returns_into.is_none() {
            let operands = items.iter().map(|item| self.operand(item)).collect();
            let is_arithmetic = !can_hold_pointer(returned);
            return result.map(|_| Operation::Combine { operands, is_arithmetic, negates: false });
        }
        let callee = match is_direct {
            true => Callee::Direct(Symbol::of(name)),
            false => Callee::Indirect {
                target: self.local(name),
                type_key: number_after(rest, "\"kcfi\"(i32 ").unwrap_or_default(),
                slot: self.slots.get(name).copied(),
            },
        };
        let arguments = self.read_arguments(&items);
        let returns_pointer = can_hold_pointer(returned);
        Some(Operation::Call { callee, arguments, returns_into, returns_pointer })
    }

    fn target(&mut self, text: &'a str) -> Option<usize> {
        Some(self.block_named(local_in(text.split_once("label ")?.1)?))
    }

    fn read_branch(&mut self, items: &[&'a str]) {
        let first = items.first().copied().unwrap_or_default();
        let condition = if first.starts_with("i1 ") { self.operand(first) } else { Operand::Plain };
        let mut targets: Vec<_> =
            items.iter().filter_map(|item| self.target(item)).zip([false, true]).collect();
        // A generic function may branch on a constant, such as the size of its future.
        if let Some(constant) = first.strip_prefix("i1 ").and_then(|it| it.parse::<bool>().ok()) {
            targets.retain(|(_, is_zero)| *is_zero != constant);
        }
        self.body.blocks[self.block].exit = Exit::Branch { condition, targets };
    }

    fn read_switch(&mut self, line: &'a str, cases: impl Iterator<Item = &'a str>) {
        let (value, otherwise) = line.split_once(',').unwrap_or((line, ""));
        let mut targets: Vec<(usize, bool)> =
            cases.filter_map(|case| Some((self.target(case)?, case.contains(" 0,")))).collect();
        if self.block == 0 && self.is_async {
            // Only the first poll is followed. Each `.await` is reached from there too.
            targets.retain(|(_, is_zero)| *is_zero);
            self.body.captured_bytes.get_or_insert(0);
        } else {
            let has_zero = targets.iter().any(|(_, is_zero)| *is_zero);
            targets.extend(self.target(otherwise).map(|block| (block, !has_zero)));
        }
        self.body.blocks[self.block].exit =
            Exit::Branch { condition: self.operand(value), targets };
    }

    /// Gives each field of an async block's state the size of the largest value that is moved into
    /// it. Otherwise a pointer to one local would seem to lead to all that lie behind it.
    fn size_state_fields(&mut self) {
        let mut sizes: FxHashMap<u32, u32> = FxHashMap::default();
        for instruction in self.body.blocks.iter().flat_map(|block| &block.instructions) {
            if let Operation::Copy { to: Operand::Register(field), size, .. }
            | Operation::Call { returns_into: Some((Operand::Register(field), size)), .. } =
                instruction.operation
                && let Some(offset) = self.state_fields.get(&field)
            {
                let largest = sizes.entry(*offset).or_default();
                *largest = size.max(*largest);
            }
        }
        // What it has captured lies side by side, with no variants that overlap.
        let captured = self.body.captured_bytes.unwrap_or(0);
        for &offset in self.state_fields.values().filter(|offset| **offset < captured) {
            let next = self.state_fields.values().filter(|other| **other > offset).min();
            sizes.entry(offset).or_insert(next.unwrap_or(&captured) - offset);
        }
        for instruction in self.body.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            let offset = instruction.result.and_then(|field| self.state_fields.get(&field));
            if let Operation::Offset { size, .. } = &mut instruction.operation
                && let Some(known) = offset.and_then(|offset| sizes.get(offset))
            {
                *size = *known;
            }
        }
    }

    fn finish(mut self) -> Body {
        if self.is_async {
            self.size_state_fields();
        }
        self.body.order_blocks();
        self.body
    }
}
