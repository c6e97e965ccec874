//! Makes up programs from seeds, and compares the command's verdict on each with running it.
//!
//! `CHECK_SEEDS=0..2000` chooses the seeds.

mod generate;
mod sharing;

use std::collections::BTreeSet;
use std::ops::Range;

use cargo_metadata::diagnostic::Diagnostic;

use crate::support::{Project, Run, is_error, types_in};

fn seeds(by_default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("CHECK_SEEDS") else { return by_default };
    let (first, end) = text.split_once("..").expect("a range");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Runs the project's `count` programs, each of which prints its type if it is faulty. The errors
/// among the findings that `counts` picks must name just those types, and there must be no warning.
fn assert_verdicts(project: &Project, count: usize, counts: fn(&Diagnostic) -> bool) {
    let ran = Run::of(project.cargo().args(["run", "--quiet"]));
    ran.assert(0, "");
    let faulty = BTreeSet::from_iter(ran.stdout.lines());
    assert!(
        (count / 5..count * 4 / 5).contains(&faulty.len()),
        "{} of {count} are faulty",
        faulty.len()
    );

    let checked = project.check(&["--bins", "--message-format=json"]);
    checked.assert(1, "Searched");
    let messages = checked.messages();
    let findings = messages.iter().map(|record| &record.message).filter(|it| counts(it));
    let (errors, warnings): (Vec<_>, Vec<_>) = findings.partition(|it| is_error(it));
    let reported: BTreeSet<&str> = errors.into_iter().flat_map(types_in).collect();
    let undecided: BTreeSet<&str> = warnings.into_iter().flat_map(types_in).collect();
    let (missed, false_alarms) = (&faulty - &reported, &reported - &faulty);
    println!(
        "{} of {count} are faulty. Missed: {missed:?}. False alarms: {false_alarms:?}. Undecided: {undecided:?}",
        faulty.len()
    );
    assert!(
        missed.is_empty() && false_alarms.is_empty() && undecided.is_empty(),
        "see {}",
        project.0.display()
    );
}

#[test]
fn it_reports_the_programs_that_panic_and_no_others() {
    let (project, seeds) = (Project::new("generated"), seeds(0..60));
    let modules: String = seeds.clone().map(generate::program).collect();
    let calls: String = seeds.clone().map(|seed| format!("    run(p{seed}::start);\n")).collect();
    let prelude = include_str!("prelude.rs");
    project.write(
        "src/main.rs",
        &format!("{prelude}{modules}\nfn main() {{\n    set_up();\n{calls}}}\n"),
    );
    // Some ways return a closure from its scope on purpose. Running them shows no leak.
    assert_verdicts(&project, seeds.count(), |it| !it.message.starts_with("leaked"));
}

#[test]
fn it_reports_the_programs_that_leak_and_no_others() {
    let (project, seeds) = (Project::new("sharing"), seeds(0..40));
    let modules: String = seeds.clone().map(sharing::program).collect();
    let calls: String =
        seeds.clone().map(|seed| format!("    block_on(p{seed}::start());\n")).collect();
    project
        .write("src/main.rs", &format!("{}{modules}\nfn main() {{\n{calls}}}\n", sharing::PRELUDE));
    assert_verdicts(&project, seeds.count(), |_| true);
}
