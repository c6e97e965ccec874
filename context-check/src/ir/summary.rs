//! What the graph needs to know of one IR file.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// The hash of a function's or a constant's name.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Symbol(#[serde(with = "postcard::fixint::le")] u64);

impl Symbol {
    pub fn of(name: &str) -> Self {
        Self(FxBuildHasher.hash_one(name))
    }
}

/// The hash of a function's Rust type, which the compiler also puts on each indirect call.
pub type TypeKey = i32;

/// A function whose address is taken, and how.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub enum Reference {
    /// A function pointer. Until the crates are linked it may also be another crate's static.
    Function(Symbol),
    /// Each function of a `dyn` type, with its offset. The destructor is at zero.
    Vtable(Vec<(u32, Symbol)>),
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Function {
    pub symbol: Symbol,
    /// In `Summary::texts`: the name without generic arguments, and the crate it is written in.
    pub short_name: u32,
    pub defining_crate: u32,
    /// Whether its generic arguments have a `dyn` of one of std's traits, or a `fn` pointer.
    pub is_generic_over_code: bool,
    /// In the IR file.
    pub name: Range<u64>,
    pub body: Range<u64>,
    pub type_key: TypeKey,
    pub calls: Vec<Symbol>,
    pub indirect_calls: Vec<TypeKey>,
    /// The functions that it names without calling them, and the constants and statics it uses.
    pub mentions: Vec<Symbol>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Summary {
    pub functions: Vec<Function>,
    pub texts: Vec<String>,
    /// The statics, and the constants that lead to a function. Only a static's name is the same in
    /// every crate.
    pub constants: Vec<Constant>,
    /// Where the debug information starts in the IR file.
    pub metadata_start: u64,
    /// Whether it has the `main` of a test harness.
    pub is_test: bool,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Constant {
    pub symbol: Symbol,
    pub is_static: bool,
    pub references: Vec<Reference>,
}
