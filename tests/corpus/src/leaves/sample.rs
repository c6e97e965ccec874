//! Really removes entries one at a time, to confirm that removing all at once says the same.

use anyhow::{Context, Result};

use super::Observed;
use super::blame::{self, Test};
use super::checker::{Checker, Level};
use crate::annotate::Form;
use crate::run::{self, OnMiss, Outcome};
use crate::{cargo, succeed};

/// Their test programs are the quickest to build.
const CRATES: [&str; 2] = ["bb8", "deadpool"];
const ONE_IN: usize = 4;

pub fn agrees(with: &mut Observed, without: &Observed, checker: &Checker) -> Result<bool> {
    let levels = blame::levels(&without.files, &without.results, &without.findings);
    // A unit test's program has the name of its crate.
    let is_integration = |test: &Test| blame::split(test).0 != test.0;
    let tests = with.results.keys().filter(|test| CRATES.contains(&test.0) && is_integration(test));
    let passing = tests.filter(|test| with.outcome(test) == Some(Outcome::Passed));
    let sample: Vec<Test> = passing.step_by(ONE_IN).cloned().collect();
    let mut same = 0;
    println!();
    for test in &sample {
        set_form(with, test, Form::Untouched)?;
        let alone = observe(with, test, checker);
        set_form(with, test, Form::Entry)?;
        let (outcome, level) = alone?;
        let together = (without.outcome(test), levels.get(test).copied());
        same += usize::from((Some(outcome), level) == together);
        println!("- {} {}: alone {:?}, together {together:?}", test.0, test.1, (outcome, level));
    }
    println!("\n{same} of {} single removals give the same result and finding.", sample.len());
    Ok(same == sample.len())
}

fn set_form(with: &mut Observed, test: &Test, form: Form) -> Result<()> {
    let path = format!("tests/{}.rs", blame::split(test).0);
    let file =
        with.files.iter_mut().find(|file| file.krate == test.0 && file.path.ends_with(&path));
    let file = file.with_context(|| format!("{} is an integration test", test.1))?;
    let name = blame::function_name(test);
    let mut tests = file.functions.iter_mut().filter(|it| it.function.is_test());
    tests.find(|it| it.function.name == name).context("a test is in its file")?.form = form;
    file.write(&with.workspace)
}

fn observe(with: &Observed, test: &Test, checker: &Checker) -> Result<(Outcome, Option<Level>)> {
    let (program, name) = blame::split(test);
    let (workspace, targets) = (&with.workspace, format!("--test={program}"));
    let built = succeed(cargo::compile_targets(&workspace.root, "build", &targets)?)?.tests;
    let program = built.iter().find(|it| workspace.crate_of(&it.package) == Some(test.0));
    let log = workspace.root.join("logs/sample");
    let result = run::run(program.context("cargo built the test")?, name, log, OnMiss::Stop)?;
    let findings = checker.check(workspace, &targets)?;
    Ok((result.outcome, blame::levels(&with.files, &with.results, &findings).get(test).copied()))
}
