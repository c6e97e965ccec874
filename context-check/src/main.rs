//! `cargo context check` finds the reads that a program can reach without their context.
//!
//! [`build`] has cargo write each crate's IR, [`ir`] reads it, [`graph`] links it with what
//! [`libraries`] knows, [`search`] runs it in the abstract, and [`report`] says what it found.
//!
//! The command is its own compiler wrapper, and summarises each crate as it is built: after an edit,
//! only the codegen units that changed. Bodies are parsed only when they are needed.
#![forbid(unsafe_code)]

mod analysis;
mod build;
mod canary;
mod graph;
mod ir;
mod libraries;
mod options;
mod report;
mod search;

use std::process::ExitCode;
use std::thread;
use std::time::Instant;

use anyhow::{Result, anyhow};

use crate::analysis::Analysis;
use crate::build::{Project, wrapper};
use crate::options::Options;
use crate::report::{Level, Reporter};

/// The search recurses as deeply as the program's calls do. Only what is used is ever mapped.
const STACK_SIZE: usize = 1 << 30;

const FOUND_FAULTS: u8 = 1;
const COULD_NOT_CHECK: u8 = 2;

fn main() -> ExitCode {
    let outcome = if wrapper::is_called_as_one() {
        wrapper::run()
    } else {
        on_a_large_stack(|| check(&Options::parse()))
    };
    outcome.unwrap_or_else(|error| {
        report::failure(&error);
        COULD_NOT_CHECK.into()
    })
}

fn on_a_large_stack(work: fn() -> Result<ExitCode>) -> Result<ExitCode> {
    let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn(work)?;
    worker
        .join()
        .map_err(|_| anyhow!("the check broke down, which is a fault in `context-check`"))?
}

fn check(options: &Options) -> Result<ExitCode> {
    let project = Project::find(options)?;
    let reporter = Reporter::new(options, &project.root);
    let _lock = project
        .lock(|| reporter.status("Blocking", "waiting for another check of this project"))?;
    let outcome = find_faults(options, &project, &reporter);
    reporter.end(matches!(outcome, Ok(false)));
    Ok(if outcome? { FOUND_FAULTS.into() } else { ExitCode::SUCCESS })
}

/// Returns whether there are any.
fn find_faults(options: &Options, project: &Project, reporter: &Reporter) -> Result<bool> {
    let built = thread::scope(|scope| {
        let canary = scope.spawn(|| canary::confirm(project));
        let built = project.build(options, |line| reporter.pass_on(line));
        // A compiler that we can't use explains a failed build too.
        canary.join().map_err(|_| anyhow!("this compiler's output is not understood"))??;
        built
    })?;
    let started = Instant::now();
    let analysis = Analysis::of(&built, &project.root)?;
    let levels: Vec<Level> = analysis
        .findings
        .iter()
        .map(|(program, finding)| reporter.finding(program, finding))
        .collect();
    reporter.summary(analysis.programs, analysis.functions, started.elapsed(), &levels);
    Ok(levels.contains(&Level::Error))
}
