//! Confirms that this compiler's output is still understood, on a small program with known faults.
//!
//! The IR is no stable interface. Misread, it would most likely show no fault at all.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::build::{Project, wrapper};
use crate::graph::{Graph, Libraries, Program};
use crate::ir::{Location, Store};
use crate::libraries::{Name, runtime};
use crate::report::findings;
use crate::search::{self, Judge};

const PROGRAM: &str = include_str!("program.rs");
const FAULT: &str = "// fault";

#[derive(Debug)]
struct OnlyTests;

impl Judge for OnlyTests {
    fn is_users(&self, function: Name<'_>) -> bool {
        function.short.starts_with("context_runtime::tests::")
    }

    fn accepts(&self, _: &Location, _: &str) -> bool {
        false
    }
}

pub fn confirm(project: &Project) -> Result<()> {
    let folder = project.folder.join("canary");
    let (source, ir) = (folder.join("canary.rs"), Store::new(&folder, runtime::CRATE));
    fs::create_dir_all(&folder)?;
    ir.prepare()?;
    fs::write(&source, PROGRAM)?;
    let mut rustc = Command::new(&project.rustc);
    rustc.args([
        "--test",
        "--edition=2021",
        "--cap-lints=allow",
        "--crate-name",
        runtime::CRATE,
        "--target",
        &project.target,
    ]);
    let output = wrapper::add_flags(&mut rustc)
        .args(["-Ccodegen-units=4", "--out-dir"])
        .arg(&folder)
        .arg(&source)
        .output()
        .context("can't run rustc")?;

    let advice = concat!(
        "It needs Rust ",
        env!("CARGO_PKG_RUST_VERSION"),
        " or later, and a target for Linux on x86-64 or AArch64."
    );
    ensure!(
        output.status.success(),
        "this compiler can't write what the check reads for {}\n{advice} The compiler says:\n{}",
        project.target,
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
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
    ir.update()?;
    let (modules, libraries) = (ir.open()?, Libraries::default());
    let program = Program::link(&libraries, &modules);
    let roots = program.roots().unwrap_or_default();
    let faults = search::search(
        &Graph::build(&program, &roots, |name| OnlyTests.is_users(name))?,
        &roots,
        &OnlyTests,
    )
    .faults;
    Ok(findings(&program, faults).iter().map(|finding| finding.at.line).collect())
}
