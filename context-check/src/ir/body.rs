//! A function's instructions, reduced to how values move between calls.

use super::summary::{Symbol, TypeKey};

/// Stands for a number of bytes that is not known.
pub const UNBOUNDED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    /// A number, or anything else that leads to no code.
    Plain,
    Register(u32),
    /// A pointer into a local variable. Its `size` is known only if it points to the whole.
    Address {
        variable: u32,
        offset: u32,
        size: u32,
    },
    Global(Symbol),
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
    /// Moves a pointer `by` some bytes, or to an element that is not known, of `size` bytes.
    Offset {
        base: Operand,
        by: Option<u32>,
        size: u32,
    },
    /// `returns_into` is where a large result or a pair is written, with its size.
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
        is_arithmetic: bool,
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
    /// The register of each.
    pub parameters: Vec<u32>,
    /// The variable that a large result or a pair is written to.
    pub result: Option<u32>,
    pub registers: u32,
    pub variables: u32,
    /// For an async block, how many bytes at the start of its state hold what it captured.
    pub captured_bytes: Option<u32>,
}
