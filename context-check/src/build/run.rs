//! One run of `cargo check` under the wrapper.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, Message, TargetKind};
use rustc_hash::FxHashSet;

use super::intake;
use super::project::{Project, cargo};
use super::wrapper::Wrapper;
use crate::files;
use crate::ir::Store;
use crate::models::runtime;

/// What to build. Cargo turns on the features of dev-dependencies for all that it builds beside a
/// test, so binaries and tests are separate selections.
#[derive(Debug)]
pub struct Selection {
    pub programs: Programs,
    /// As `cargo check` takes them.
    pub options: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Programs {
    Binaries,
    /// Tests, examples and benchmarks.
    ForDevelopment,
}

/// Is told how the build goes.
pub trait Listener {
    /// Each record that cargo prints, except the one that ends the build.
    fn record(&mut self, line: &str, message: &Message);

    /// Whether cargo's own progress and errors go to the terminal. If not, they go into the error.
    fn shows_progress(&self) -> bool;

    /// The build starts again from nothing.
    fn rebuilding(&mut self, _reason: &anyhow::Error) {}
}

#[derive(Debug, Default)]
pub struct Built {
    pub libraries: Vec<Store>,
    /// Each executable or test, with its IR.
    pub programs: Vec<(Artifact, Store)>,
    /// The crates that are built from a folder, other than ours. Faults are reported in these.
    pub users_crates: FxHashSet<String>,
    pub dependencies: FxHashSet<String>,
}

impl Project {
    /// If what earlier runs left can't be trusted, it is thrown away and built again, once.
    pub fn build(
        &self,
        selections: &[Selection],
        wrapper: &Wrapper,
        listener: &mut dyn Listener,
    ) -> Result<Vec<Built>> {
        let mut may_rebuild = true;
        let mut all = Vec::new();
        while let Some(selection) = selections.get(all.len()) {
            let (artifacts, kept) = intake::alongside(|announce| {
                run(self.command(selection, wrapper), listener, &|artifact| {
                    self.ir_of(artifact).into_iter().for_each(announce);
                })
            });
            match kept {
                Err(reason) if may_rebuild => {
                    listener.rebuilding(&reason);
                    may_rebuild = false;
                    all.clear();
                    let mut profiles = files::list(&self.output())?;
                    profiles.retain(|folder| *folder != self.tools_for_target());
                    profiles.iter().try_for_each(|folder| files::remove(folder))?;
                }
                _ => all.push(self.sort(kept.and(artifacts)?, selection.programs)?),
            }
        }
        Ok(all)
    }

    fn command(&self, selection: &Selection, wrapper: &Wrapper) -> Command {
        let mut command = cargo();
        // With a target named, the wrapper can tell the program from build scripts and macros.
        command.args(["check", "--target", &self.target]).args(&selection.options);
        // On the command line, this wins over a `--config` of the user's.
        let folder = serde_json::Value::from(self.folder.to_string_lossy());
        command.arg(format!("--config=build.build-dir={folder}"));
        command.arg("--target-dir").arg(&self.folder);
        wrapper.install(&mut command);
        command
    }

    fn sort(&self, mut artifacts: Vec<Artifact>, wanted: Programs) -> Result<Built> {
        // Cargo lists them as they finish.
        artifacts.sort_by_cached_key(|artifact| {
            (artifact.profile.test, artifact.target.src_path.clone(), artifact.filenames.clone())
        });
        let mut built = Built::default();

        for artifact in artifacts {
            let Some(ir) = self.ir_of(&artifact) else { continue };
            let name = artifact.target.name.replace('-', "_");

            if artifact.package_id.repr.starts_with("path+") && !runtime::is_ours(&name) {
                built.users_crates.insert(name);
            } else {
                built.dependencies.insert(name);
            }
            let is_executable =
                artifact.target.crate_types.iter().any(|it| it.to_string() == "bin");
            let is_binary = artifact.target.is_bin() && !artifact.profile.test;
            if !artifact.profile.test && !is_executable {
                built.libraries.push(ir);
            } else if is_binary == (wanted == Programs::Binaries) {
                built.programs.push((artifact, ir));
            }
        }
        Ok(built)
    }

    /// `None` for what is built to run in the compiler.
    pub fn ir_of(&self, artifact: &Artifact) -> Option<Store> {
        let output = self.output();
        let metadata = artifact
            .filenames
            .iter()
            .find(|file| file.extension() == Some("rmeta") && file.starts_with(&output))?;
        let stem = metadata
            .file_stem()?
            .strip_prefix("lib")
            .filter(|_| !artifact.target.is_kind(TargetKind::ProcMacro))?;
        Some(Store::new(metadata.parent()?, stem))
    }
}

fn run(
    mut cargo: Command,
    listener: &mut dyn Listener,
    on_artifact: &dyn Fn(&Artifact),
) -> Result<Vec<Artifact>> {
    if !listener.shows_progress() {
        cargo.stderr(Stdio::piped());
    }
    let mut child = cargo.stdout(Stdio::piped()).spawn().context("can't run cargo")?;
    let errors = child.stderr.take().map(|mut pipe| {
        thread::spawn(move || {
            let mut bytes = Vec::new();
            pipe.read_to_end(&mut bytes).map(|_| bytes)
        })
    });

    let mut artifacts = Vec::new();
    // A macro may print anything between the records.
    for line in BufReader::new(child.stdout.take().expect("it is piped")).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        let message = serde_json::from_str(&line).unwrap_or(Message::TextLine(line.clone()));
        if !matches!(message, Message::BuildFinished(_)) {
            listener.record(&line, &message);
        }
        if let Message::CompilerArtifact(artifact) = message {
            on_artifact(&artifact);
            artifacts.push(artifact);
        }
    }
    let errors = errors.and_then(|reader| reader.join().ok()).transpose()?.unwrap_or_default();
    let errors = format!("\n{}", String::from_utf8_lossy(&errors));
    ensure!(
        child.wait()?.success(),
        "nothing was checked, because the project does not build{}",
        errors.trim_end()
    );
    Ok(artifacts)
}
