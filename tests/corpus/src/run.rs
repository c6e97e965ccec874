//! Runs each test in a process of its own, so that an abort or a hang is one result.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::cargo::TestProgram;
use crate::workspace::Workspace;

const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Passed,
    Ignored,
    Failed,
    TimedOut,
}

pub struct TestResult {
    pub outcome: Outcome,
    pub log: PathBuf,
}

/// By crate, and then by the names of the program and the test.
pub type Results = BTreeMap<(&'static str, String), TestResult>;

pub fn run_all(workspace: &Workspace, programs: &[TestProgram]) -> Result<Results> {
    let mut results = Results::new();
    let logs = workspace.root.join("logs");
    fs::create_dir_all(&logs)?;
    for program in programs {
        let Some(krate) = workspace.crate_of(&program.package) else { continue };
        let listed =
            Command::new(&program.executable).args(["--list", "--format=terse"]).output()?;
        ensure!(listed.status.success(), "{} can't list its tests", program.name);
        for test in String::from_utf8(listed.stdout)?.lines() {
            let test = test.strip_suffix(": test").context("a line names a test")?;
            let name = format!("{}::{test}", program.name);
            let log = logs.join(format!("{krate}.{}", name.replace("::", ".")));
            results.insert((krate, name), run(program, test, log)?);
        }
    }
    Ok(results)
}

fn run(program: &TestProgram, test: &str, log: PathBuf) -> Result<TestResult> {
    let output = fs::File::create(&log)?;
    let mut child = Command::new(&program.executable)
        .args(["--exact", test, "--nocapture"])
        .current_dir(&program.package)
        .stderr(output.try_clone()?)
        .stdout(output)
        .spawn()?;
    let started = Instant::now();
    let outcome = loop {
        match child.try_wait()? {
            Some(status) if !status.success() => break Outcome::Failed,
            Some(_) if fs::read_to_string(&log)?.contains("ok. 1 passed") => break Outcome::Passed,
            Some(_) => break Outcome::Ignored,
            None if started.elapsed() > TIME_LIMIT => {
                child.kill()?;
                child.wait()?;
                break Outcome::TimedOut;
            }
            None => thread::sleep(Duration::from_millis(2)),
        }
    };
    Ok(TestResult { outcome, log })
}
