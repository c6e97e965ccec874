//! Annotates every function of some published crates, builds them, and compares their tests.
//! [`leaves`] annotates only a few, to measure `cargo context check`.
//! `docs/testing.md` has the figures.
//!
//! ```sh
//! cargo run -p context-corpus                         # both modes, about ten minutes on two cores
//! cargo run -p context-corpus -- checked --no-tests   # one mode, compiled only
//! ```
//!
//! It lists each edit, changed test and new warning. It fails if a mode needs more than 1 edit in
//! 1,000 functions, as `checked` does.
//!
//! - The crates are copied under `target/corpus`, with all features. Their own dependencies are not
//!   pinned, but every copy uses the same versions.
//! - Functions are found in the tokens of sources, tests and examples, macros included. A template
//!   counts once, and a function only if the compiler reports that it met the attribute.
//! - Tests and `main` are entries. `Drop` gets an optional parameter, and methods of foreign traits
//!   get `check = runtime`. Every other function gets a `#[context]` parameter, so a miss at run time
//!   fails a test. The crate's own traits are annotated as blocks too.
//! - `quickcheck!` moves attributes to a wrapper, so those bodies are moved into inner entries. They
//!   count neither as annotated nor as edits.
//! - Each compile error is answered with its edit, until none is left.
//! - Each test runs in its own process, with 20 cases for a quickcheck property. Doctests and
//!   benchmarks are not built, and examples are not run.

mod annotate;
mod cargo;
mod leaves;
mod repair;
mod report;
mod run;
mod scan;
mod workspace;

use std::process::ExitCode;
use std::thread::{self, JoinHandle};

use anyhow::{Result, bail};

use crate::annotate::{File, Mode};
use crate::cargo::{Build, Diagnostic};
use crate::report::Measured;
use crate::run::OnMiss;
use crate::workspace::Workspace;

const USAGE: &str = "usage: cargo run -p context-corpus -- [checked] [runtime] [--no-tests]
       cargo run -p context-corpus -- leaves [--checker=PATH] [--sample]";
const MODES: [(&str, Mode); 2] = [("checked", Mode::Checked), ("runtime", Mode::Runtime)];

fn main() -> Result<ExitCode> {
    let mut arguments = std::env::args().skip(1).peekable();
    if arguments.next_if_eq("leaves").is_some() {
        return leaves::measure(arguments);
    }
    let (mut modes, mut runs_tests) = (Vec::new(), true);
    for argument in arguments {
        match MODES.iter().find(|(name, _)| *name == argument) {
            Some(mode) => modes.push(*mode),
            None if argument == "--no-tests" => runs_tests = false,
            None => bail!("unknown argument `{argument}`\n{USAGE}"),
        }
    }
    if modes.is_empty() {
        modes.extend(MODES);
    }

    let plain = Workspace::create("plain", false)?;
    let checked = succeed(cargo::compile(&plain.root, "check")?)?;
    let pending_baseline = measure(plain.clone(), &checked, runs_tests)?;
    let mut pending = Vec::new();
    for (name, mode) in modes {
        let workspace = Workspace::create(name, true)?;
        workspace.use_versions_of(&plain)?;
        let mut files = annotate::load(&workspace, mode)?;
        let checked = repair_until_it_compiles(&workspace, &mut files, name)?;
        pending.push((name, files, measure(workspace, &checked, runs_tests)?));
    }

    let finish = |tests: JoinHandle<Result<Measured>>| tests.join().expect("tests are only run");
    let baseline = finish(pending_baseline)?;
    let mut meets_target = true;
    for (name, files, tests) in pending {
        meets_target &= report::print(name, &files, &baseline, &finish(tests)?);
    }
    Ok(if meets_target { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn succeed(build: Build) -> Result<Build> {
    let errors: String = build.errors.iter().map(|error| error.rendered.as_str()).collect();
    if errors.is_empty() { Ok(build) } else { bail!("no known edit ends these errors:\n{errors}") }
}

fn is_probe(warning: &Diagnostic) -> bool {
    warning.message.ends_with("corpus probe")
}

fn repair_until_it_compiles(
    workspace: &Workspace,
    files: &mut [File],
    name: &str,
) -> Result<Build> {
    loop {
        files.iter_mut().try_for_each(|file| file.write(workspace))?;
        let build = cargo::compile(&workspace.root, "check")?;
        eprintln!("{name}: {} errors", build.errors.len());
        for warning in build.warnings.iter().filter(|warning| is_probe(warning)) {
            let place = warning.primary.first().and_then(|it| annotate::resolve(files, it));
            let Some((file, at)) = place else { continue };
            files[file].mark_compiled(at);
        }
        if !repair::repair_all(files, &build.errors) {
            return succeed(build);
        }
    }
}

/// Some tests mostly wait, so they run while the next workspace is built.
fn measure(
    workspace: Workspace,
    checked: &Build,
    runs_tests: bool,
) -> Result<JoinHandle<Result<Measured>>> {
    let describe = |warning: &Diagnostic| {
        let location = warning.primary.iter().find(|it| workspace.crate_of(&it.file).is_some())?;
        let file: std::path::PathBuf = location.file.iter().skip(1).collect();
        let text = format!("{}:{}: {}", file.display(), location.line, warning.message);
        Some((workspace.crate_of(&location.file)?, text))
    };
    let warnings =
        checked.warnings.iter().filter(|it| !is_probe(it)).filter_map(describe).collect();
    let mut tests = Vec::new();
    if runs_tests {
        tests = succeed(cargo::compile(&workspace.root, "build")?)?.tests;
        eprintln!("running {} test programs", tests.len());
    }
    Ok(thread::spawn(move || {
        Ok(Measured { warnings, results: run::run_all(&workspace, &tests, OnMiss::Continue)? })
    }))
}
