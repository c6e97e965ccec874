//! Runs `cargo context check`, and reads its findings.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::cargo::{self, Diagnostic};
use crate::workspace::{self, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Warning,
    Error,
}

pub struct Finding {
    pub krate: &'static str,
    pub program: String,
    pub level: Level,
    pub diagnostic: Diagnostic,
}

pub struct Checker {
    executable: PathBuf,
}

impl Checker {
    pub fn at(executable: &Path) -> Result<Self> {
        Ok(Self { executable: path::absolute(executable)? })
    }

    /// The one in this repository.
    pub fn build() -> Result<Self> {
        let output = Command::new(cargo::program())
            .current_dir(workspace::repository())
            .args(["build", "--release", "--package=context-check"])
            .arg("--message-format=json-render-diagnostics")
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(output.status.success(), "the checker does not build");
        let executable = records(&output.stdout)?
            .iter()
            .find_map(|record| record["executable"].as_str().map(PathBuf::from));
        Ok(Self { executable: executable.context("cargo names the checker's executable")? })
    }

    /// `targets` is `--tests` or `--test=NAME`.
    pub fn check(&self, workspace: &Workspace, targets: &str) -> Result<Vec<Finding>> {
        let started = Instant::now();
        // The whole workspace, so that the features are those that the tests were built with.
        let output = cargo::in_corpus(Command::new(&self.executable), &workspace.root)
            .args(["context", "check", "--workspace", targets, "--all-features"])
            .arg("--message-format=json")
            .output()
            .with_context(|| format!("running {}", self.executable.display()))?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(matches!(output.status.code(), Some(0 | 1)), "the checker failed:\n{stderr}");
        let summary = stderr.lines().map(str::trim).find(|line| line.starts_with("Searched"));
        let seconds = started.elapsed().as_secs();
        eprintln!("check {targets}, {seconds} s: {}", summary.unwrap_or_default());
        Ok(records(&output.stdout)?.iter().filter_map(|it| finding(workspace, it)).collect())
    }
}

fn records(output: &[u8]) -> Result<Vec<Value>> {
    Ok(serde_json::Deserializer::from_slice(output).into_iter().collect::<Result<_, _>>()?)
}

fn finding(workspace: &Workspace, record: &Value) -> Option<Finding> {
    let message = &record["message"];
    // The compiler's own warnings come this way too.
    message["message"].as_str().filter(|title| title.contains("context `Probe`"))?;
    Some(Finding {
        krate: workspace.crate_of(Path::new(record["manifest_path"].as_str()?))?,
        program: cargo::text(&record["target"]["name"]),
        level: if message["level"] == "error" { Level::Error } else { Level::Warning },
        diagnostic: cargo::diagnostic(message),
    })
}
