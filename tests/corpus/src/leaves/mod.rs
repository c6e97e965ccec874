//! Measures how many of the panics that a forgotten entry causes `cargo context check` predicts.
//!
//! Each test is its own root for the checker, and its own process here. So one build with every
//! entry and one with none give the result of removing each entry alone, which [`sample`] confirms.
//!
//! Every seventh library function that is not `const` or a destructor becomes a leaf, and each finding
//! is put down to the test that it points into. The run fails if a test panics with no finding of its
//! own. Delete `target/corpus/target/context` after changing how the command builds or summarises IR.

mod blame;
mod checker;
mod choose;
mod report;
mod sample;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use anyhow::{Result, bail};

use self::checker::{Checker, Finding, Level};
use crate::annotate::{self, File, Form, Mode};
use crate::cargo::{self, TestProgram};
use crate::run::{self, OnMiss, Outcome, Results};
use crate::workspace::Workspace;
use crate::{USAGE, is_probe, succeed};

/// One copy of the crates: what its tests did, and what the checker said.
struct Observed {
    workspace: Workspace,
    files: Vec<File>,
    programs: Vec<TestProgram>,
    results: Results,
    findings: Vec<Finding>,
}

pub fn measure(arguments: impl Iterator<Item = String>) -> Result<ExitCode> {
    let (mut executable, mut takes_sample) = (None, false);
    for argument in arguments {
        match argument.strip_prefix("--checker=") {
            Some(path) => executable = Some(PathBuf::from(path)),
            None if argument == "--sample" => takes_sample = true,
            None => bail!("unknown argument `{argument}`\n{USAGE}"),
        }
    }
    let checker = executable.as_deref().map_or_else(Checker::build, Checker::at)?;

    let mut with = observe(Workspace::create("entries", true)?, Form::Entry, &checker)?;
    check_silent_programs(&mut with, &checker)?;
    let workspace = Workspace::create("bare", true)?;
    workspace.use_versions_of(&with.workspace)?;
    let without = observe(workspace, Form::Untouched, &checker)?;

    let mut is_complete = report::print(&with, &without);
    if takes_sample {
        is_complete &= sample::agrees(&mut with, &without, &checker)?;
    }
    Ok(if is_complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn observe(workspace: Workspace, on_tests: Form, checker: &Checker) -> Result<Observed> {
    let mut files = annotate::load(&workspace, Mode::Leaves)?;
    choose::leaves(&mut files);
    for file in &mut files {
        let tests = file.functions.iter_mut().filter(|it| it.form == Form::Entry);
        tests.for_each(|it| it.form = on_tests);
        file.write(&workspace)?;
    }
    eprintln!("building {}", workspace.root.display());
    let build = succeed(cargo::compile_targets(&workspace.root, "build", "--tests")?)?;
    for warning in build.warnings.iter().filter(|warning| is_probe(warning)) {
        let place = warning.primary.first().and_then(|it| annotate::resolve(&files, it));
        let Some((file, at)) = place else { continue };
        files[file].mark_compiled(at);
    }
    // Some tests mostly wait, so they run while the checker does.
    let (results, findings) = thread::scope(|scope| {
        let results = scope.spawn(|| run::run_all(&workspace, &build.tests, OnMiss::Stop));
        let findings = checker.check(&workspace, "--tests");
        (results.join().expect("tests are only run"), findings)
    });
    Ok(Observed { workspace, files, programs: build.tests, results: results?, findings: findings? })
}

/// A spawn in a library is reported only for the first program that reaches it, so each other
/// program with a miss is checked alone.
fn check_silent_programs(with: &mut Observed, checker: &Checker) -> Result<()> {
    let missed = with.results.iter().filter(|(_, result)| result.outcome == Outcome::Missed);
    let silent: BTreeSet<(&str, &str)> = missed
        .filter(|(test, _)| !with.has_error_for_program_of(test))
        .map(|(test, _)| (test.0, blame::split(test).0))
        .collect();
    for program in with.programs.iter().filter(|program| program.is_integration) {
        let Some(krate) = with.workspace.crate_of(&program.package) else { continue };
        if silent.contains(&(krate, &program.name)) {
            let findings = checker.check(&with.workspace, &format!("--test={}", program.name))?;
            let is_new = |it: &Finding| it.krate == krate && it.level == Level::Error;
            with.findings.extend(findings.into_iter().filter(is_new));
        }
    }
    Ok(())
}

impl Observed {
    fn outcome(&self, test: &blame::Test) -> Option<Outcome> {
        self.results.get(test).map(|result| result.outcome)
    }

    fn has_error_for_program_of(&self, test: &blame::Test) -> bool {
        let mut errors = self.findings.iter().filter(|it| it.level == Level::Error);
        errors.any(|it| it.krate == test.0 && it.program == blame::split(test).0)
    }
}
