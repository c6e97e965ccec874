//! Confirms that this compiler's output is still understood, on a small program with known faults.
//!
//! The IR is no stable interface. Misread, it would most likely show no fault at all.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use crate::analysis;
use crate::build::{Project, Wrapper, output_of};
use crate::files;
use crate::findings::Source;
use crate::graph::{Libraries, Name, Program};
use crate::ir::{Location, Store};
use crate::models::{Users, runtime};
use crate::report::findings;

const PROGRAM: &str = include_str!("program.rs");
const FAULT: &str = "// fault";

#[derive(Debug)]
struct OnlyTests;

impl Users for OnlyTests {
    fn is_users(&self, function: Name<'_>) -> bool {
        function.short.starts_with("context_runtime::tests::")
    }

    fn is_ambiguous(&self, _: &str) -> bool {
        false
    }
}

impl Source for OnlyTests {
    fn accepts(&self, _: &Location, _: &str) -> bool {
        false
    }
}

/// A compiler that has passed for a target is not asked again.
pub fn confirm(project: &Project, wrapper: &Wrapper) -> Result<()> {
    let folder = project.tools_for_target().join("canary");
    files::make_once(&folder, || {
        let scratch = folder.join("build");
        run(project, wrapper, &scratch)?;
        files::remove(&scratch)
    })
}

fn run(project: &Project, wrapper: &Wrapper, folder: &Path) -> Result<()> {
    let (source, ir) = (folder.join("canary.rs"), Store::new(folder, runtime::CRATE));
    files::write(&source, PROGRAM)?;
    let mut rustc = wrapper.rustc(project);
    rustc.env("CARGO_CRATE_NAME", runtime::CRATE);
    rustc.args(["--test", "--edition=2021", "--crate-name", runtime::CRATE]);
    rustc.args(["--target", &project.target, "--out-dir"]).arg(folder).arg(&source);
    // An incremental build has many units, as the user's crates do.
    rustc.arg(format!("-Cincremental={}", folder.join("incremental").display()));

    let advice = concat!("It needs Rust ", env!("CARGO_PKG_RUST_VERSION"), " or later.");
    output_of(&mut rustc).map_err(|error| {
        anyhow!(
            "this compiler can't write what the check reads for {}\n{advice} The compiler says:\n{error}",
            project.target
        )
    })?;
    let found = lines_with_faults(&ir).unwrap_or_default();
    let expected: BTreeSet<usize> = PROGRAM
        .lines()
        .zip(1..)
        .filter(|(line, _)| line.ends_with(FAULT))
        .map(|(_, number)| number)
        .collect();
    ensure!(
        found == expected,
        "this compiler's output is not understood, so faults would be missed\n{advice} \
         For a newer compiler, update `context-check`.\n\
         A built-in program has faults on lines {expected:?}, and {found:?} were found."
    );
    Ok(())
}

fn lines_with_faults(ir: &Store) -> Result<BTreeSet<usize>> {
    ir.update(|| Ok(()))?;
    let (modules, libraries) = (ir.open()?, Libraries::default());
    let program = Program::link(&libraries, &modules);
    let faults = analysis::search(&program, &OnlyTests, |searched| searched.faults())?;
    Ok(findings(&program, faults).iter().map(|finding| finding.at.line).collect())
}
