//! What the rule promises, checked without any knowledge of how the runtime keeps it.
//!
//! A program is generated as data and run under every schedule. Its reads are compared with each
//! other, and with what its text says about who was handed what and who descends from whom.

mod choices;
mod closures;
mod executor;
mod futures;
mod generate;
mod listing;
mod program;
mod promises;
mod run;
mod schedule;

use self::program::Program;
use self::promises::{Promise, Promises};
use self::schedule::Schedule;
use crate::seeds_or;

/// One type at one read, under one schedule.
#[derive(Debug)]
struct Read<'a> {
    slot: usize,
    seen: Option<usize>,
    seen_in_place: Option<usize>,
    promise: &'a Promise,
}

/// Whether a read is right, or `None` if the property says nothing about it.
type Property = fn(&Read) -> Option<bool>;

/// Returns how many reads were checked, or describes the first that is wrong.
fn check_run(property: Property, program: &Program, schedule: Schedule) -> Result<usize, String> {
    let Promises(promises) = Promises::of(program);
    let (reads, in_place) = (schedule.run(program), Schedule::ClosuresInPlace.run(program));
    let mut checked = 0;
    for (number, promise) in &promises {
        let all_seen = reads.get(number).ok_or_else(|| format!("read {number} never ran"))?;
        for (slot, &seen) in all_seen.iter().enumerate() {
            let read = Read { slot, seen, seen_in_place: in_place[number][slot], promise };
            match property(&read) {
                Some(true) => checked += 1,
                Some(false) => return Err(format!("read {number} is wrong: {read:?}")),
                None => {}
            }
        }
    }
    Ok(checked)
}

fn check(property: Property) {
    let mut checked = 0;
    for seed in seeds_or(0..80) {
        let choices = choices::from_seed(seed);
        let program = generate::program(&choices);
        for schedule in Schedule::ALL {
            let run = |program: &Program| check_run(property, program, schedule);
            checked += run(&program).unwrap_or_else(|error| {
                println!("{program}{error}");
                let fails = |choices: &[u8]| run(&generate::program(choices)).is_err();
                let small = generate::program(&choices::shrink(choices.clone(), fails));
                let error = run(&small).err().unwrap_or("it does not fail every time".into());
                panic!("seed {seed} fails under {schedule:?}, and shrinks to:\n{small}{error}");
            });
        }
    }
    println!("{checked} reads checked");
    assert!(checked > 0, "the property applies to no read in these seeds");
}

#[test]
fn a_read_is_the_same_under_every_schedule() {
    check(|read| Some(read.seen == read.seen_in_place));
}

#[test]
fn work_handed_to_an_entry_sees_that_entry() {
    check(|read| read.promise.handed[read.slot].map(|value| read.seen == Some(value)));
}

#[test]
fn no_read_sees_a_request_that_it_does_not_descend_from() {
    check(|read| read.seen.map(|value| read.promise.ancestors.contains(&value)));
}

#[test]
fn a_proved_type_is_present() {
    check(|read| read.promise.proved[read.slot].then_some(read.seen.is_some()));
}
