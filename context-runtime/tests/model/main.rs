//! Seeded random programs, checked against a mirror of the runtime and against the rule itself.
//!
//! `MODEL_SEEDS=first..end` chooses other programs. A failure prints its seed and its program.

mod mirror;
mod properties;
mod types;

use std::ops::Range;

fn seeds_or(default: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("MODEL_SEEDS") else { return default };
    let (first, end) = range.split_once("..").expect("MODEL_SEEDS is written `first..end`");
    first.parse().expect("a first seed")..end.parse().expect("an end seed")
}
