//! Makes up programs from seeds, and compares the command's verdict on each with running it.
//!
//! `CHECK_SEEDS=0..2000` chooses the seeds.

mod generate;
mod sharing;

use std::collections::BTreeSet;
use std::ops::Range;

use crate::support::{Project, Run, is_error, types_in};

fn seeds() -> Range<u64> {
    let text = std::env::var("CHECK_SEEDS").unwrap_or_else(|_| "0..120".into());
    let (first, end) = text.split_once("..").expect("a range");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn it_reports_the_programs_that_panic_and_no_others() {
    let project = Project::new("generated");
    let modules: String = seeds().map(generate::program).collect();
    let calls: String = seeds().map(|seed| format!("    run(p{seed}::start);\n")).collect();
    project.write(
        "src/main.rs",
        &format!(
            "{}{modules}\nfn main() {{\n    set_up();\n{calls}}}\n",
            include_str!("prelude.rs")
        ),
    );

    let ran = Run::of(project.cargo().args(["run", "--quiet"]));
    ran.assert(0, "");
    let panicked: BTreeSet<&str> = ran.stdout.lines().collect();
    let count = seeds().count();
    assert!(
        (count / 5..count * 4 / 5).contains(&panicked.len()),
        "{} of {count} panic",
        panicked.len()
    );

    let checked = project.check(&["--bins", "--message-format=json"]);
    checked.assert(1, "Searched");
    let messages = checked.messages();
    // Some ways return a closure from its scope on purpose. Running them shows no leak.
    let about_missing = messages
        .iter()
        .map(|record| &record.message)
        .filter(|it| !it.message.starts_with("leaked"));
    let (errors, warnings): (Vec<_>, Vec<_>) = about_missing.partition(|it| is_error(it));
    let reported: BTreeSet<&str> = errors.into_iter().flat_map(types_in).collect();
    let (missed, false_alarms) = (&panicked - &reported, &reported - &panicked);
    let undecided: BTreeSet<&str> = warnings.into_iter().flat_map(types_in).collect();
    println!(
        "{} of {count} panic. Missed: {missed:?}. False alarms: {false_alarms:?}. Undecided: {undecided:?}",
        panicked.len()
    );
    assert!(
        missed.is_empty() && false_alarms.is_empty() && undecided.is_empty(),
        "see {}",
        project.0.display()
    );
}

#[test]
#[ignore = "it takes minutes: run it with `--ignored`, and choose fewer seeds with `CHECK_SEEDS`"]
fn it_reports_the_programs_that_leak_and_no_others() {
    let project = Project::new("sharing");
    let runtime = crate::support::workspace().join("context-runtime");
    project.depend_on(&format!(
        "context-runtime = {{ path = {runtime:?} }}\ntokio = {{ version = \"1\", features = [\"rt\", \"sync\"] }}"
    ));
    let modules: String = seeds().map(sharing::program).collect();
    let calls: String = seeds().map(|seed| format!("    block_on(p{seed}::start());\n")).collect();
    project
        .write("src/main.rs", &format!("{}{modules}\nfn main() {{\n{calls}}}\n", sharing::PRELUDE));

    let ran = Run::of(project.cargo().args(["run", "--quiet"]));
    ran.assert(0, "");
    let (leaked, count) = (BTreeSet::from_iter(ran.stdout.lines()), seeds().count());
    assert!((count / 5..count * 4 / 5).contains(&leaked.len()), "{} of {count} leak", leaked.len());

    let checked = project.check(&["--bins", "--message-format=json"]);
    checked.assert(1, "Searched");
    let messages = checked.messages();
    let (errors, others): (Vec<_>, Vec<_>) = messages
        .iter()
        .map(|record| &record.message)
        .partition(|it| it.message.starts_with("leaked"));
    let reported: BTreeSet<&str> = errors.into_iter().flat_map(types_in).collect();
    let (missed, false_alarms) = (&leaked - &reported, &reported - &leaked);
    let others = Vec::from_iter(others.iter().map(|it| &it.message));
    println!(
        "{} of {count} leak. Missed: {missed:?}. False alarms: {false_alarms:?}. Others: {others:?}",
        leaked.len()
    );
    assert!(
        missed.is_empty() && false_alarms.is_empty() && others.is_empty(),
        "see {}",
        project.0.display()
    );
}
