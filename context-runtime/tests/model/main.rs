//! Seeded random programs, run beside a simple copy of the rule.
//!
//! This finds faults in frames, counts and switches, down to the moment of each drop.
//! `MODEL_SEEDS=first..end` chooses other programs. A failure prints its seed and its program.

mod annotated;
mod model;
mod program;
mod types;
mod world;

use std::ops::Range;

fn seeds_or(default: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("MODEL_SEEDS") else { return default };
    let (first, end) = range.split_once("..").expect("MODEL_SEEDS is written `first..end`");
    first.parse().expect("a first seed")..end.parse().expect("an end seed")
}

#[test]
fn every_read_and_every_drop_is_as_the_model_says() {
    let seeds = seeds_or(0..400);
    let (mut reads, mut values) = (0, 0);
    for seed in seeds.clone() {
        let log = program::run(seed);
        assert!(!log.failed, "seed {seed} differs from the model:\n{}", log.lines.join("\n"));
        reads += log.reads;
        values += log.values;
    }
    println!("{} programs, {reads} reads, {values} values", seeds.count());
    assert!(reads > 0 && values > 0);
}

#[test]
fn a_seed_always_gives_the_same_program() {
    assert_eq!(program::run(7).lines, program::run(7).lines);
    assert_ne!(program::run(7).lines, program::run(8).lines);
}
