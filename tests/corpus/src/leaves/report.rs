//! Prints the counts as Markdown, and then the tests on which checker and run disagree.

use std::fs;

use super::Observed;
use super::blame::{self, Test};
use super::checker::Level;
use crate::annotate::Form;
use crate::report::{header, row};
use crate::run::Outcome;

/// Prints a row of the tests in `among` that `keeps` holds for, and returns them.
fn count<'a>(title: &str, among: &[&'a Test], keeps: impl Fn(&Test) -> bool) -> Vec<&'a Test> {
    let kept: Vec<&Test> = among.iter().copied().filter(|test| keeps(test)).collect();
    row(title, |name| kept.iter().filter(|test| test.0 == name).count());
    kept
}

/// Returns whether every panic was predicted.
pub fn print(with: &Observed, without: &Observed) -> bool {
    let levels = blame::levels(&without.files, &without.results, &without.findings);
    let level = |test: &Test| levels.get(test).copied();

    header("leaves");
    row("**Leaves**", |name| {
        let functions =
            with.files.iter().filter(|it| it.krate == name).flat_map(|it| &it.functions);
        functions.filter(|it| it.form == Form::Leaf && it.is_compiled).count()
    });
    let tests = count("**Tests**", &with.results.keys().collect::<Vec<_>>(), |_| true);
    let failing = count("left out: fail for another reason", &tests, |test| {
        !matches!(with.outcome(test), Some(Outcome::Passed | Outcome::Missed))
    });

    let missing = count("**Miss even with their entry**", &tests, |test| {
        with.outcome(test) == Some(Outcome::Missed)
    });
    count("an error for that program", &missing, |test| with.has_error_for_program_of(test));
    let silent: Vec<&Test> =
        missing.into_iter().filter(|test| !with.has_error_for_program_of(test)).collect();

    let passing = count("**Pass with their entry**", &tests, |test| {
        with.outcome(test) == Some(Outcome::Passed)
    });
    let panicking = count("**Panic without it**", &passing, |test| {
        without.outcome(test) == Some(Outcome::Missed)
    });
    count("predicted by an error", &panicking, |test| level(test) == Some(Level::Error));
    let warned = count("only by a warning", &panicking, |test| level(test) == Some(Level::Warning));
    let unpredicted = count("no finding of its own", &panicking, |test| level(test).is_none());
    let unharmed = count("**Pass without it**", &passing, |test| {
        without.outcome(test) == Some(Outcome::Passed)
    });
    let reported = count("an error all the same", &unharmed, |it| level(it) == Some(Level::Error));
    count("a warning all the same", &unharmed, |test| level(test) == Some(Level::Warning));
    let unexplained = count("**Fail without it**, and show no miss", &passing, |test| {
        !matches!(without.outcome(test), Some(Outcome::Passed | Outcome::Missed))
    });

    println!();
    let lists = [
        ("fails with its entry", with, &failing),
        ("misses with its entry, and no error", with, &silent),
        ("only a warning", without, &warned),
        ("no finding of its own", without, &unpredicted),
        ("reported, but passes", without, &reported),
        ("fails, and shows no miss", without, &unexplained),
    ];
    for (title, observed, tests) in lists {
        for test in tests {
            println!("- {} {}: {title}: {}", test.0, test.1, observed.results[*test].log.display());
        }
    }
    [with, without].into_iter().for_each(save_findings);
    silent.is_empty() && unpredicted.is_empty()
}

/// Beside the logs, each under the name of its test or else its program.
fn save_findings(observed: &Observed) {
    let texts = observed.findings.iter().map(|finding| {
        let test = blame::test_of(&observed.files, &observed.results, finding);
        let name = test.map_or(&finding.program, |test| &test.1);
        format!("# {} {name}\n{}", finding.krate, finding.diagnostic.rendered)
    });
    let path = observed.workspace.root.join("findings.txt");
    match fs::write(&path, String::from_iter(texts)) {
        Ok(()) => println!("{} findings: {}", observed.findings.len(), path.display()),
        Err(error) => eprintln!("can't write {}: {error}", path.display()),
    }
}
