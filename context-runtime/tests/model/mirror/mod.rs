//! Runs the library beside a simple copy of its algorithm.
//!
//! This finds faults in frames, counts and switches, down to the moment of each drop. It can't
//! find a fault in the rule, which both sides share.

mod annotated;
mod model;
mod program;
mod world;

use crate::seeds_or;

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
