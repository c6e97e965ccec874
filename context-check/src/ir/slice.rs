//! Questions about one body: what can run after what, and what a value is made of.

use rustc_hash::FxHashSet;

use super::body::{Body, Instruction, Operand, Operation};

/// An instruction, by its block and its index there. A block's exit comes after its last.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Place {
    pub block: u32,
    pub index: u32,
}

/// All that takes part in making one value, in whatever order it runs.
#[derive(Debug, Default)]
pub struct Slice {
    pub registers: FxHashSet<u32>,
    pub places: FxHashSet<Place>,
}

impl Operation {
    pub fn inputs(&self) -> Vec<Operand> {
        match self {
            Self::Load { from, .. } | Self::Copy { from, .. } => vec![*from],
            Self::Store { value, .. } => vec![*value],
            Self::Offset { base, .. } => vec![*base],
            Self::Unsize { data, .. } => vec![*data],
            Self::Call { arguments: operands, .. } | Self::Combine { operands, .. } => {
                operands.clone()
            }
        }
    }

    /// The address that it writes to.
    pub fn destination(&self) -> Option<Operand> {
        match *self {
            Self::Store { to, .. } | Self::Copy { to, .. } => Some(to),
            Self::Call { returns_into, .. } => returns_into.map(|(to, _)| to),
            _ => None,
        }
    }
}

impl Body {
    pub fn instructions(&self) -> impl Iterator<Item = (Place, &Instruction)> {
        (0..).zip(&self.blocks).flat_map(|(block, it)| {
            (0..).zip(&it.instructions).map(move |(index, it)| (Place { block, index }, it))
        })
    }

    /// The blocks that can run from the start of `block` on.
    fn blocks_from(&self, block: u32) -> FxHashSet<u32> {
        self.blocks_until(block, u32::MAX)
    }

    /// Whether these blocks lead to anything but a panic.
    pub fn can_go_on(&self, blocks: &FxHashSet<u32>) -> bool {
        blocks
            .iter()
            .map(|it| &self.blocks[*it as usize])
            .any(|it| it.starts_loop || matches!(it.exit, super::Exit::Return(_)))
    }

    /// Those that can run from `block` on, before a loop comes back to `end`.
    pub fn blocks_until(&self, block: u32, end: u32) -> FxHashSet<u32> {
        let (mut found, mut pending) = (FxHashSet::default(), vec![block]);
        while let Some(block) = pending.pop() {
            if found.insert(block) && block != end {
                pending.extend(self.blocks_after(block));
            }
        }
        found
    }

    pub fn blocks_after(&self, block: u32) -> impl Iterator<Item = u32> {
        self.successors(block as usize).iter().map(|(target, _)| *target as u32)
    }

    /// Whether `later` can run after `earlier`. An instruction follows itself only in a loop.
    pub fn can_follow(&self, earlier: Place, later: Place) -> bool {
        (earlier.block == later.block && earlier.index < later.index)
            || self
                .blocks_after(earlier.block)
                .any(|it| self.blocks_from(it).contains(&later.block))
    }

    /// It ends at a field of the first parameter, or all of an async block's state would be in it.
    pub fn slice_of(&self, value: Operand) -> Slice {
        let (mut slice, mut pending) = (Slice::default(), vec![value]);
        while let Some(operand) = pending.pop() {
            let makes_it =
                |instruction: &Instruction| match (operand, instruction.operation.destination()) {
                    (Operand::Register(register), _) => instruction.result == Some(register),
                    (
                        Operand::Address { variable, .. },
                        Some(Operand::Address { variable: to, .. }),
                    ) => variable == to,
                    _ => false,
                };
            for (place, instruction) in self.instructions().filter(|(_, it)| makes_it(it)) {
                let is_field = matches!(
                    instruction.operation,
                    Operation::Offset { base: Operand::Register(0), .. }
                );
                if slice.places.insert(place) && !is_field {
                    pending.extend(instruction.operation.inputs());
                }
            }
            if let Operand::Register(register) = operand {
                slice.registers.insert(register);
            }
        }
        // Each use of a field works out its address anew, and may copy the field before it is read here.
        let field = |it: &Instruction| match it.operation {
            Operation::Offset { base: Operand::Register(0), by, .. } => by,
            _ => None,
        };
        let own = self.instructions().filter(|(place, _)| slice.places.contains(place));
        let fields = Vec::from_iter(own.filter_map(|(_, it)| field(it)));
        let uses =
            self.instructions().filter(|(_, it)| field(it).is_some_and(|it| fields.contains(&it)));
        slice.places.extend(uses.map(|(place, _)| place));
        slice
    }
}
