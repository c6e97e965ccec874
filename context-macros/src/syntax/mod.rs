//! Small helpers for reading and writing syntax, which every stage uses.

mod tokens;
mod tree;
mod write;

pub(crate) use self::tokens::*;
pub(crate) use self::tree::*;
pub(crate) use self::write::*;
