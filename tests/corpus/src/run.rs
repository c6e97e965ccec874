//! Runs each test in a process of its own, so that an abort or a hang is one result.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::cargo::TestProgram;
use crate::workspace::Workspace;

const WORKERS: usize = 4;
const TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Passed,
    Ignored,
    Failed,
    TimedOut,
    /// Some thread of it panicked for want of context. Only with [`OnMiss::Stop`].
    Missed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum OnMiss {
    Continue,
    /// A test may pass although one of its tasks missed, or wait for that task for ever.
    Stop,
}

pub struct TestResult {
    pub outcome: Outcome,
    pub log: PathBuf,
}

/// By crate, and then by the names of the program and the test.
pub type Results = BTreeMap<(&'static str, String), TestResult>;

pub fn run_all(
    workspace: &Workspace,
    programs: &[TestProgram],
    on_miss: OnMiss,
) -> Result<Results> {
    let logs = workspace.root.join("logs");
    fs::create_dir_all(&logs)?;
    let mut tests = Vec::new();
    for program in programs {
        let Some(krate) = workspace.crate_of(&program.package) else { continue };
        let listed =
            Command::new(&program.executable).args(["--list", "--format=terse"]).output()?;
        ensure!(listed.status.success(), "{} can't list its tests", program.name);
        for test in String::from_utf8(listed.stdout)?.lines() {
            let test = test.strip_suffix(": test").context("a line names a test")?;
            tests.push((krate, program, test.to_owned()));
        }
    }

    let next = AtomicUsize::new(0);
    let work = || {
        let mine = std::iter::from_fn(|| tests.get(next.fetch_add(1, Ordering::Relaxed)));
        mine.map(|(krate, program, test)| {
            let name = format!("{}::{test}", program.name);
            let log = logs.join(format!("{krate}.{}", name.replace("::", ".")));
            Ok(((*krate, name), run(program, test, log, on_miss)?))
        })
        .collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..WORKERS).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker returns")).collect()
    })
}

pub fn run(program: &TestProgram, test: &str, log: PathBuf, on_miss: OnMiss) -> Result<TestResult> {
    let output = fs::File::create(&log)?;
    let mut child = Command::new(&program.executable)
        .args(["--exact", test, "--nocapture"])
        .current_dir(&program.package)
        .env("QUICKCHECK_TESTS", "20")
        .env("RUST_BACKTRACE", "0")
        .stderr(output.try_clone()?)
        .stdout(output)
        .spawn()?;
    let started = Instant::now();
    let outcome = loop {
        let status = child.try_wait()?;
        let has_missed = on_miss == OnMiss::Stop
            && String::from_utf8_lossy(&fs::read(&log)?).contains("missing context `");
        match status {
            _ if has_missed => {
                child.kill()?;
                child.wait()?;
                break Outcome::Missed;
            }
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
