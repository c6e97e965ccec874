//! The check as a build script, which builds its own package once more in a folder of its own.

mod declare;
mod inputs;
mod invocation;

use std::panic::Location;
use std::path::Path;
use std::{env, process};

use annotate_snippets::Renderer;
use anyhow::{Context, Result};
use cargo_metadata::{Metadata, Package};

use self::inputs::{Inputs, Log};
use self::invocation::Invocation;
use crate::analysis::Analysis;
use crate::build::metadata;
use crate::ir::is_in_dependency;
use crate::report::{self, Level, Report};
use crate::{check, workspace};

/// Set by rust-analyzer and by docs.rs, which run build scripts only to learn what they define.
const READERS: [&str; 2] = ["RA_RUSTC_WRAPPER", "DOCS_RS"];

#[derive(Debug)]
enum Verdict {
    Skipped,
    /// The compiler is about to say why.
    DoesNotCompile,
    Passed {
        warnings: Vec<String>,
    },
    Failed {
        errors: String,
    },
}

/// Fails the build if the package can reach a read without its context. Call it from `build.rs`:
///
/// ```no_run
/// # #![allow(clippy::needless_doctest_main)]
/// fn main() {
///     context_check::build();
/// }
/// ```
///
/// In that package, `#[with_context]` then leaves the checking to the build, so the functions
/// between an entry and a read need no attribute.
///
/// `CONTEXT_CHECK=off` in the environment skips the check, and changes nothing else. Where the
/// check can't run, the build goes on with a warning.
#[track_caller]
pub fn build() {
    let caller = Path::new(Location::caller().file());
    let setting = Invocation::read().and_then(|it| Ok((it, invocation::is_turned_off()?)));
    let (invocation, is_off) = setting.unwrap_or_else(|error| fail(&report::error_line(&error)));

    let mut inputs = Inputs::default();
    match check::on_a_large_stack(|| judge(&invocation, is_off, caller, &mut inputs)) {
        Ok(Verdict::Skipped) => {}
        Ok(Verdict::DoesNotCompile) => {
            inputs.always();
            // If it does compile after all, `#[with_context]` warns that it was not checked.
            println!("cargo::rustc-env=CONTEXT_CHECK_DID_NOT_COMPILE=1");
        }
        Ok(Verdict::Passed { warnings }) => warnings.iter().for_each(|text| warn(text)),
        Ok(Verdict::Failed { errors }) => fail(&errors),
        Err(error) => warn(&format!("the context check did not run: {error:#}")),
    }
    declare::declare();
    inputs.print(invocation.target_folder().ok());
}

/// Cargo shows a failed script's output as it is, where it would put a prefix on each `cargo::error`.
fn fail(errors: &str) -> ! {
    eprintln!("{errors}");
    process::exit(1)
}

fn warn(text: &str) {
    for line in text.trim_start_matches("warning: ").trim_end().lines() {
        println!("cargo::warning={line}");
    }
}

fn judge(
    invocation: &Invocation,
    is_off: bool,
    caller: &Path,
    inputs: &mut Inputs,
) -> Result<Verdict> {
    if is_in_dependency(&invocation.folder) {
        return Ok(Verdict::Skipped);
    }
    let metadata = match metadata(&invocation.project_options()) {
        // A vendored package has no workspace of its own to be read in.
        Err(_) if invocation.folder.join(".cargo-checksum.json").exists() => {
            return Ok(Verdict::Skipped);
        }
        metadata => metadata?,
    };
    let manifest = invocation.manifest();
    let package = metadata.packages.iter().find(|package| package.manifest_path == manifest);
    let package = package.context("the package is not in its own workspace")?;
    if invocation::is_dependency(caller, package, metadata.workspace_root.as_ref()) {
        return Ok(Verdict::Skipped);
    }

    inputs.add_variable(invocation::SWITCH);
    let reader = READERS.into_iter().find(|name| env::var_os(name).is_some());
    if let Some(name) = reader {
        // Or the next real build would take this run for its own.
        inputs.add_variable(name);
    }
    let programs = workspace::programs_using(&metadata, package);
    let is_checked_elsewhere = !workspace::has_binary(package) && !programs.is_empty();
    if !is_off && reader.is_none() {
        inputs.add_workspace(&metadata);
        if let Some(program) = programs.iter().find(|program| !workspace::is_set_up(program)) {
            return Ok(Verdict::Failed { errors: unchecked_program(package, program) });
        }
        if !is_checked_elsewhere {
            return search(invocation, &metadata, package, inputs);
        }
    }
    if let Some(script) = workspace::build_script(package) {
        inputs.add_default_of(script.src_path.as_ref(), &invocation.folder);
    }
    Ok(Verdict::Skipped)
}

fn unchecked_program(library: &Package, program: &Package) -> String {
    let (library, program) = (&library.name, &program.name);
    report::plain_message(
        Level::Error,
        &format!("nothing checks the context that `{program}` gives to `{library}`"),
        &format!(
            "`{library}` leaves the checking to the build, and a program is checked from its `main`\n\
             run `cargo context init -p {program}`, or give `{program}` the build-dependency \
             `context-check` and call `{}` in its `build.rs`",
            workspace::CALL.trim_end_matches(';')
        ),
        &Renderer::styled(),
    )
}

fn search(
    invocation: &Invocation,
    metadata: &Metadata,
    package: &Package,
    inputs: &mut Inputs,
) -> Result<Verdict> {
    inputs.add_targets(package, &invocation.folder);
    let project = invocation.project(metadata)?;
    let _lock = project.lock(|| {})?;
    let mut log = Log::default();
    let built = check::build(&project, &[invocation.selection(package)?], &mut log);
    inputs.add_build(&log, &project);
    let built = match built {
        Err(_) if !log.broken.is_empty() => return Ok(Verdict::DoesNotCompile),
        Err(error) => anyhow::bail!("{error:#}\n{}", log.other_errors),
        Ok(built) => built,
    };

    let analysis = Analysis::of(&built, &project.root)?;
    let report = Report::new(&analysis, &project.root, false);
    let selection = invocation.describe()?;
    if report.count(Level::Error) == 0 {
        // Cargo shows this with `-vv`.
        eprintln!("Checked {} ({selection})", report.coverage());
        return Ok(Verdict::Passed { warnings: report.texts(&Renderer::plain()) });
    }
    // Cargo takes the colours out where they are not wanted.
    let findings = report.texts(&Renderer::styled()).concat();
    Ok(Verdict::Failed { errors: format!("{findings}{} ({selection})", report.failure()) })
}
