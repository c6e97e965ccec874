//! The command `cargo context`.

mod config;
mod init;
mod options;
mod printer;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;

use self::options::{Action, MapOptions, Options};
use self::printer::Printer;
use crate::analysis::Analysis;
use crate::check;
use crate::report::{self, Level, Report};

const FOUND_FAULTS: u8 = 1;
const COULD_NOT_CHECK: u8 = 2;

pub fn main() -> ExitCode {
    let outcome = match Action::parse() {
        Action::Check(options) => check::on_a_large_stack(|| run_check(&options)),
        Action::Map(options, map) => check::on_a_large_stack(|| run_map(&options, &map)),
        Action::Init(options) => init::run(&options).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        anstream::eprintln!("{}", report::error_line(&error));
        COULD_NOT_CHECK.into()
    })
}

fn run_check(options: &Options) -> Result<ExitCode> {
    let mut printer = Printer::new(options);
    let outcome = with_report(options, &mut printer, |printer, report, started| {
        printer.report(report, started.elapsed());
        report.count(Level::Error) == 0
    });
    printer.end(matches!(outcome, Ok(true)));
    Ok(if outcome? { ExitCode::SUCCESS } else { FOUND_FAULTS.into() })
}

fn run_map(options: &Options, shown: &MapOptions) -> Result<ExitCode> {
    let mut map = with_report(options, &mut Printer::new(options), |_, report, _| report.map())?;
    if let Some(ty) = &shown.reads {
        map.keep_readers_of(ty);
    }
    let text = match &shown.reads {
        _ if shown.is_mermaid => map.mermaid(),
        Some(ty) if map.is_empty() => format!("Nothing reads `{ty}`."),
        None if map.is_empty() => "Nothing installs or reads a context.".to_owned(),
        _ => map.table(),
    };
    printer::print(text.trim_end());
    Ok(ExitCode::SUCCESS)
}

/// Builds and searches the project. `show` also gets the time at which the search started.
fn with_report<T>(
    options: &Options,
    printer: &mut Printer<'_>,
    show: impl FnOnce(&Printer<'_>, &Report<'_>, Instant) -> T,
) -> Result<T> {
    let project = config::find_project(options)?;
    let _lock =
        project.lock(|| printer.status("Blocking", "waiting for another check of this project"))?;
    let built = check::build(&project, &options.selections, printer)?;
    let started = Instant::now();
    let analysis = Analysis::of(&built, &project.root)?;
    Ok(show(printer, &Report::new(&analysis, &project.root, options.denies_undecided), started))
}
