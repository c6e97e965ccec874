//! A function's instructions, reduced to how values move between calls.

use rustc_hash::{FxHashMap, FxHashSet};

use super::summary::{Symbol, TypeKey};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    /// A number, or anything else that leads to no code.
    Plain,
    Register(u32),
    /// A pointer into a local variable, or into what a parameter points to.
    Address {
        variable: u32,
        offset: u32,
    },
    Global(Symbol),
}

impl Operand {
    /// Its register, or the variable that it points into.
    pub fn number(self) -> Option<u32> {
        match self {
            Self::Register(number) | Self::Address { variable: number, .. } => Some(number),
            Self::Plain | Self::Global(_) => None,
        }
    }
}

#[derive(Debug)]
pub enum Callee {
    Direct(Symbol),
    /// `slot` is the offset in a vtable, or `None` for a function pointer.
    Indirect {
        target: Operand,
        type_key: TypeKey,
        slot: Option<u32>,
    },
}

#[derive(Debug)]
pub enum Operation {
    Load {
        from: Operand,
        size: u32,
        is_pointer: bool,
    },
    Store {
        value: Operand,
        to: Operand,
        size: u32,
    },
    Copy {
        from: Operand,
        to: Operand,
        size: u32,
    },
    /// `returns_into` is where a large result is written, with its size.
    Call {
        callee: Callee,
        arguments: Vec<Operand>,
        returns_into: Option<(Operand, u32)>,
        returns_pointer: bool,
    },
    /// Makes a `dyn` value, which both halves of the pointer then stand for.
    Unsize {
        data: Operand,
        vtable: Symbol,
    },
    /// The result has what the operands have. `negates` is for a logical not.
    Combine {
        operands: Vec<Operand>,
        negates: bool,
    },
}

#[derive(Debug)]
pub struct Instruction {
    pub result: Option<u32>,
    pub operation: Operation,
    /// The id of its source location.
    pub location: Option<u32>,
}

#[derive(Debug, Default)]
pub enum Exit {
    #[default]
    Unreachable,
    Return(Operand),
    /// Each block that may follow, and whether it does so when the condition is zero.
    Branch {
        condition: Operand,
        targets: Vec<(usize, bool)>,
    },
}

#[derive(Debug, Default)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
    pub starts_loop: bool,
}

#[derive(Debug, Default)]
pub struct Body {
    pub blocks: Vec<Block>,
    /// The blocks that can run, each before those that it leads to, loops aside.
    pub order: Vec<usize>,
    pub parameters: Vec<Operand>,
    /// The variable that a large result is written to.
    pub result: Option<u32>,
    /// Registers and variables are numbered together.
    pub numbers: usize,
    /// For an async block, its state's fields. They start out with what the block captured.
    pub state_fields: Option<FxHashSet<u32>>,
    /// For a register or variable that may hold a pointer into another, that other.
    pub owners: FxHashMap<u32, Operand>,
    /// The sizes of the variables on the stack.
    pub sizes: FxHashMap<u32, u32>,
}
