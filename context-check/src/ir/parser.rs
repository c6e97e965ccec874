//! Reads a function's text as a [`Body`].

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::{Block, Body, Callee, Exit, Instruction, Operand, Operation};
use super::summary::Symbol;
use super::text::{
    can_hold_pointer, find, names_after, number_after, size_of_type, split_list, split_name,
};

impl Body {
    pub fn parse(text: &str) -> Self {
        let (header, lines) = text.split_once('\n').unwrap_or((text, ""));
        let mut parser = Parser::default();
        parser.operands.reserve(text.len() / 128);
        parser.read_parameters(header);
        if memmem::find(lines.as_bytes(), b"async_fn_resumed").is_some() {
            parser.body.state_fields = Some(FxHashSet::default());
        }
        let mut lines = lines.lines();
        while let Some(line) = lines.next() {
            match line.strip_prefix("  ") {
                Some(switch) if switch.starts_with("switch ") => {
                    parser.read_switch(
                        switch,
                        lines.by_ref().take_while(|line| !line.starts_with("  ]")),
                    );
                }
                Some(instruction) => parser.read_instruction(instruction),
                None if line.is_empty() || line.starts_with(';') => {}
                None => parser.block = parser.block_named(split_name(line).0),
            }
        }
        parser.finish()
    }

    fn successors(&self, block: usize) -> &[(usize, bool)] {
        match &self.blocks[block].exit {
            Exit::Branch { targets, .. } => targets,
            _ => &[],
        }
    }
}

#[derive(Default)]
struct Parser<'a> {
    body: Body,
    block: usize,
    location: Option<u32>,
    blocks: FxHashMap<&'a str, usize>,
    operands: FxHashMap<&'a str, Operand>,
    /// The constant offset that each pointer was moved by, and the vtable slot that each was read from.
    offsets: FxHashMap<&'a str, u32>,
    slots: FxHashMap<&'a str, u32>,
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

impl<'a> Parser<'a> {
    fn number(&mut self) -> u32 {
        self.body.numbers += 1;
        self.body.numbers as u32 - 1
    }

    fn variable(&mut self, name: &'a str) -> u32 {
        let variable = self.number();
        self.operands.insert(name, Operand::Address { variable, offset: 0 });
        variable
    }

    /// Blocks are not printed in the order that they run, so a name may be used first.
    fn local(&mut self, name: &'a str) -> Operand {
        let next = Operand::Register(self.body.numbers as u32);
        let operand = *self.operands.entry(name).or_insert(next);
        self.body.numbers += usize::from(operand == next);
        operand
    }

    fn operand(&mut self, text: &'a str) -> Operand {
        match (local_in(text), names_after('@', text).next()) {
            (Some(name), _) => self.local(name),
            (None, Some((name, _))) => Operand::Global(Symbol::of(name)),
            (None, None) => Operand::Plain,
        }
    }

    fn block_named(&mut self, name: &'a str) -> usize {
        *self.blocks.entry(name).or_insert_with(|| {
            self.body.blocks.push(Block::default());
            self.body.blocks.len() - 1
        })
    }

    fn read_parameters(&mut self, header: &'a str) {
        let list = names_after('@', header).next().and_then(|(_, rest)| rest.strip_prefix('('));
        for parameter in split_list(list.unwrap_or("")) {
            let Some(name) = local_in(parameter) else { continue };
            if find(parameter, "sret(").is_some() {
                self.body.result = Some(self.variable(name));
                continue;
            }
            if parameter.starts_with("ptr") {
                self.variable(name);
            }
            let operand = self.local(name);
            self.body.parameters.push(operand);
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
        let items = if opcode == "call" { Vec::new() } else { split_list(rest) };
        let operation = match (opcode, name, &items[..]) {
            ("alloca", Some(name), [ty, ..]) => {
                let variable = self.variable(name);
                self.body.sizes.insert(variable, size_of_type(ty));
                return;
            }
            ("getelementptr", Some(name), [_, base, indices @ ..]) => {
                match self.read_offset(name, base, indices) {
                    Some(operation) => operation,
                    None => return,
                }
            }
            ("load", Some(name), [ty, from, ..]) => {
                if find(rest, "!invariant.load").is_some() {
                    let offset = local_in(from).and_then(|from| self.offsets.get(from));
                    self.slots.insert(name, offset.copied().unwrap_or(0));
                }
                Operation::Load {
                    from: self.operand(from),
                    size: size_of_type(ty),
                    is_pointer: can_hold_pointer(ty),
                }
            }
            ("store", _, [value, to, ..]) if is_vtable(value) => self.read_vtable_store(value, to),
            ("store", _, [value, to, ..]) => Operation::Store {
                value: self.operand(value),
                to: self.operand(to),
                size: size_of_type(value),
            },
            ("call", ..) => match self.read_call(rest) {
                Some(call) => call,
                None => return,
            },
            ("br", _, items) => return self.read_branch(items),
            ("ret", _, [value, ..]) => {
                return self.body.blocks[self.block].exit = Exit::Return(self.operand(value));
            }
            ("phi", ..) => {
                let incoming =
                    items.iter().filter_map(|item| item.rsplit_once('[')?.1.split(',').next());
                Operation::Combine {
                    operands: incoming.map(|value| self.operand(value)).collect(),
                    negates: false,
                }
            }
            (_, Some(_), items) => {
                let mut operands = self.operands_of(items);
                operands.retain(|operand| *operand != Operand::Plain);
                Operation::Combine {
                    operands,
                    negates: opcode == "xor" && items.get(1) == Some(&"true"),
                }
            }
            _ => return,
        };
        let result = match name.map(|name| self.local(name)) {
            Some(Operand::Register(register)) => Some(register),
            _ => None,
        };
        self.note_owner(result, &operation);
        self.push(result, operation);
    }

    fn push(&mut self, result: Option<u32>, operation: Operation) {
        self.body.blocks[self.block].instructions.push(Instruction {
            result,
            operation,
            location: self.location,
        });
    }

    /// A vtable always comes straight after the pointer that it describes.
    fn operands_of(&mut self, items: &[&'a str]) -> Vec<Operand> {
        let mut operands: Vec<Operand> = Vec::new();
        for item in items {
            let mut operand = self.operand(item);
            if let (true, Operand::Global(vtable), Some(data)) =
                (is_vtable(item), operand, operands.last_mut())
            {
                operand = self.unsize(*data, vtable);
                *data = operand;
            }
            operands.push(operand);
        }
        operands
    }

    fn unsize(&mut self, data: Operand, vtable: Symbol) -> Operand {
        let register = self.number();
        self.push(Some(register), Operation::Unsize { data, vtable });
        Operand::Register(register)
    }

    /// Takes back the store of the pointer before it, so that both halves get the `dyn` value.
    fn read_vtable_store(&mut self, vtable: &'a str, to: &'a str) -> Operation {
        let (vtable, to) = (self.operand(vtable), self.operand(to));
        let mut earlier = self.body.blocks[self.block].instructions.iter_mut().rev();
        let first_half = earlier.find_map(|instruction| match &mut instruction.operation {
            Operation::Store { value, to, .. } => {
                Some((std::mem::replace(value, Operand::Plain), *to))
            }
            _ => None,
        });
        let (Operand::Global(vtable), Some((data, data_to))) = (vtable, first_half) else {
            return Operation::Store { value: vtable, to, size: 8 };
        };
        let value = self.unsize(data, vtable);
        self.push(None, Operation::Store { value, to: data_to, size: 8 });
        Operation::Store { value, to, size: 8 }
    }

    /// A constant offset into a variable needs no instruction.
    fn read_offset(&mut self, name: &'a str, base: &'a str, indices: &[&str]) -> Option<Operation> {
        let distance = indices.first().and_then(|index| number_after::<u32>(index, "i64 "));
        self.offsets.extend(distance.map(|distance| (name, distance)));
        let base = self.operand(base);
        let (Operand::Address { variable, offset }, Some(distance), false) =
            (base, distance, self.operands.contains_key(name))
        else {
            return Some(Operation::Combine { operands: vec![base], negates: false });
        };
        // The locals of an async block are fields of its state, and must be kept apart.
        let address =
            if self.body.state_fields.is_some() && self.body.parameters.first() == Some(&base) {
                let variable =
                    self.state_fields.get(&distance).copied().unwrap_or_else(|| self.number());
                self.state_fields.insert(distance, variable);
                Operand::Address { variable, offset: 0 }
            } else {
                Operand::Address { variable, offset: offset.saturating_add(distance) }
            };
        self.operands.insert(name, address);
        None
    }

    fn read_call(&mut self, text: &'a str) -> Option<Operation> {
        let sigil = text.find(['@', '%'])?;
        let (name, rest) = split_name(&text[sigil + 1..]);
        let mut items = split_list(rest.strip_prefix('(')?);
        let is_direct = text[sigil..].starts_with('@');
        if is_direct && name.starts_with("llvm.") {
            let (true, [to, from, size, ..]) =
                (name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove"), &items[..])
            else {
                let operands = items.iter().take(1).map(|item| self.operand(item)).collect();
                return name
                    .starts_with("llvm.expect")
                    .then_some(Operation::Combine { operands, negates: false });
            };
            let size = number_after(size, "i64 ").unwrap_or(u32::MAX);
            return Some(Operation::Copy { from: self.operand(from), to: self.operand(to), size });
        }
        let returns_into = items
            .first()
            .and_then(|first| number_after(first, "sret(["))
            .map(|size| (self.operand(items.remove(0)), size));
        let callee = match is_direct {
            true => Callee::Direct(Symbol::of(name)),
            false => Callee::Indirect {
                target: self.local(name),
                type_key: number_after(rest, "\"kcfi\"(i32 ").unwrap_or_default(),
                slot: self.slots.get(name).copied(),
            },
        };
        let arguments = self.operands_of(&items);
        Some(Operation::Call {
            callee,
            arguments,
            returns_into,
            returns_pointer: can_hold_pointer(&text[..sigil]),
        })
    }

    fn note_owner(&mut self, result: Option<u32>, operation: &Operation) {
        let (holder, owner) = match operation {
            Operation::Load { from, is_pointer: true, .. } => (result, Some(from)),
            Operation::Store { value: from, to, .. } | Operation::Copy { from, to, .. } => {
                (to.number().filter(|variable| self.body.sizes.contains_key(variable)), Some(from))
            }
            Operation::Call { arguments, returns_into: Some((to, _)), .. } => {
                (to.number(), arguments.first())
            }
            Operation::Call { arguments, returns_pointer: true, .. } => (result, arguments.first()),
            Operation::Combine { operands, .. } => (result, operands.first()),
            _ => (None, None),
        };
        if let Some((holder, owner)) = holder.zip(owner.filter(|owner| owner.number().is_some())) {
            self.body.owners.entry(holder).or_insert(*owner);
        }
    }

    fn target(&mut self, text: &'a str) -> Option<usize> {
        Some(self.block_named(local_in(text.split_once("label ")?.1)?))
    }

    fn read_branch(&mut self, items: &[&'a str]) {
        let condition = items
            .first()
            .filter(|it| it.starts_with("i1 "))
            .map_or(Operand::Plain, |it| self.operand(it));
        let targets =
            items.iter().filter_map(|item| self.target(item)).zip([false, true]).collect();
        self.body.blocks[self.block].exit = Exit::Branch { condition, targets };
    }

    fn read_switch(&mut self, line: &'a str, cases: impl Iterator<Item = &'a str>) {
        let (value, otherwise) = line.split_once(',').unwrap_or((line, ""));
        let mut targets: Vec<(usize, bool)> =
            cases.filter_map(|case| Some((self.target(case)?, case.contains(" 0,")))).collect();
        if self.block == 0 && self.body.state_fields.is_some() {
            // Only the first poll is followed. Each `.await` is reached from there too.
            targets.retain(|(_, is_zero)| *is_zero);
        } else {
            let has_zero = targets.iter().any(|(_, is_zero)| *is_zero);
            targets.extend(self.target(otherwise).map(|block| (block, !has_zero)));
        }
        self.body.blocks[self.block].exit =
            Exit::Branch { condition: self.operand(value), targets };
    }

    fn finish(mut self) -> Body {
        if let Some(fields) = &mut self.body.state_fields {
            fields.extend(self.state_fields.values());
        }
        let mut body = self.body;
        let (mut is_seen, mut is_done) =
            (vec![false; body.blocks.len()], vec![false; body.blocks.len()]);
        let mut path = Vec::from_iter(is_seen.first_mut().map(|start| {
            *start = true;
            (0, 0)
        }));
        while let Some((block, next)) = path.pop() {
            let Some(&(successor, _)) = body.successors(block).get(next) else {
                is_done[block] = true;
                body.order.push(block);
                continue;
            };
            path.push((block, next + 1));
            if std::mem::replace(&mut is_seen[successor], true) {
                body.blocks[successor].starts_loop |= !is_done[successor];
            } else {
                path.push((successor, 0));
            }
        }
        body.order.reverse();
        body
    }
}
