//! Runs cargo, and reads what the compiler says.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::workspace;

#[derive(Clone)]
pub struct Location {
    /// Relative to the workspace, for a file in it.
    pub file: PathBuf,
    pub bytes: Range<usize>,
    pub line: u64,
}

pub struct Diagnostic {
    pub code: String,
    pub message: String,
    pub rendered: String,
    /// The primary span, then each macro call that it came through.
    pub primary: Vec<Location>,
    /// Labels and notes.
    pub related: Vec<Location>,
}

pub struct TestProgram {
    pub name: String,
    pub executable: PathBuf,
    pub package: PathBuf,
    /// It is in `tests`, so `--test` selects it.
    pub is_integration: bool,
}

#[derive(Default)]
pub struct Build {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub tests: Vec<TestProgram>,
}

fn command(folder: &Path) -> Command {
    in_corpus(Command::new(program()), folder)
}

pub fn program() -> OsString {
    std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

/// Sets up cargo, or a subcommand of it, to build one of the copies.
pub fn in_corpus(mut command: Command, folder: &Path) -> Command {
    command
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", workspace::folder().join("target"))
        // Warnings are compared, so none may stop the build, and the probe's may not be hidden.
        .env("RUSTFLAGS", "--cap-lints=warn --force-warn=deprecated");
    command
}

pub fn metadata(folder: &Path) -> Result<Value> {
    let arguments = ["metadata", "--format-version=1"];
    let output = command(folder).args(arguments).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cargo could not fetch the crates");
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// `verb` is `check` or `build`.
pub fn compile(folder: &Path, verb: &str) -> Result<Build> {
    compile_targets(folder, verb, "--all-targets")
}

pub fn compile_targets(folder: &Path, verb: &str, targets: &str) -> Result<Build> {
    let output = command(folder)
        .args([verb, "--workspace", targets, "--all-features", "--keep-going"])
        .args(["--quiet", "--message-format=json"])
        .output()?;
    let mut build = Build::default();
    for record in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let record = record?;
        let message = &record["message"];
        if message["level"] == "error" {
            build.errors.push(diagnostic(message));
        } else if message["level"] == "warning" {
            build.warnings.push(diagnostic(message));
        } else if record["profile"]["test"] == true && record["executable"].is_string() {
            build.tests.push(TestProgram {
                name: text(&record["target"]["name"]),
                executable: text(&record["executable"]).into(),
                package: Path::new(&text(&record["manifest_path"])).with_file_name(""),
                is_integration: record["target"]["kind"][0] == "test",
            });
        }
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() || !build.errors.is_empty(), "cargo failed:\n{stderr}");
    Ok(build)
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn diagnostic(message: &Value) -> Diagnostic {
    let (primary, labels): (Vec<_>, Vec<_>) =
        list(&message["spans"]).partition(|span| span["is_primary"] == true);
    let notes = list(&message["children"]).flat_map(|child| list(&child["spans"]));
    Diagnostic {
        code: text(&message["code"]["code"]),
        message: text(&message["message"]),
        rendered: text(&message["rendered"]),
        primary: primary.into_iter().flat_map(locations).collect(),
        related: labels.into_iter().chain(notes).flat_map(locations).collect(),
    }
}

fn locations(span: &Value) -> impl Iterator<Item = Location> {
    let spans = std::iter::successors(Some(span), |span| span["expansion"].get("span"));
    spans.filter_map(|span| {
        let offset = |key: &str| usize::try_from(span[key].as_u64()?).ok();
        // A `#[path]` may go through `..`.
        let mut file = PathBuf::new();
        for part in Path::new(span["file_name"].as_str()?) {
            if !(part == ".." && file.pop()) {
                file.push(part);
            }
        }
        let bytes = offset("byte_start")?..offset("byte_end")?;
        Some(Location { file, bytes, line: span["line_start"].as_u64()? })
    })
}
