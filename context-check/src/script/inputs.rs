//! The files whose change makes cargo run the build script, and so the check, again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Artifact, BuildScript, Message, Metadata, Package, PackageId};

use crate::build::{Listener, Project};
use crate::{files, workspace};

fn is_local(package: &PackageId) -> bool {
    package.repr.starts_with("path+")
}

/// What a build says of the packages that can be edited.
#[derive(Debug, Default)]
pub struct Log {
    artifacts: Vec<Artifact>,
    scripts: Vec<BuildScript>,
    /// The files that the compiler has found errors in.
    pub broken: Vec<PathBuf>,
    /// The errors that have no line in the user's code, and so may be the check's doing.
    pub other_errors: String,
}

impl Listener for Log {
    fn record(&mut self, _: &str, message: &Message) {
        match message {
            Message::CompilerArtifact(it) if is_local(&it.package_id) => {
                self.artifacts.push(it.clone());
            }
            Message::BuildScriptExecuted(it) if is_local(&it.package_id) => {
                self.scripts.push(it.clone());
            }
            Message::CompilerMessage(it) => {
                let error = &it.message;
                if !matches!(error.level, DiagnosticLevel::Error | DiagnosticLevel::Ice) {
                } else if is_local(&it.package_id) && !error.spans.is_empty() {
                    self.broken
                        .extend(error.spans.iter().map(|span| PathBuf::from(&span.file_name)));
                } else {
                    self.other_errors += error.rendered.as_deref().unwrap_or(&error.message);
                }
            }
            _ => {}
        }
    }

    fn shows_progress(&self) -> bool {
        false
    }

    fn rebuilding(&mut self, _: &anyhow::Error) {
        *self = Self::default();
    }
}

#[derive(Debug, Default)]
pub struct Inputs {
    paths: BTreeSet<PathBuf>,
    variables: BTreeSet<String>,
}

impl Inputs {
    pub fn add_variable(&mut self, name: &str) {
        self.variables.insert(name.to_owned());
    }

    /// A file that is never there, so that the script runs in every build.
    pub fn always(&self) {
        println!("cargo::rerun-if-changed=the context check has not passed");
    }

    /// What says which packages there are, and which of them have the script.
    pub fn add_workspace(&mut self, metadata: &Metadata) {
        let root = metadata.workspace_root.as_std_path();
        self.paths.extend(["Cargo.toml", "Cargo.lock"].map(|name| root.join(name)));
        for package in &metadata.packages {
            self.paths.insert(package.manifest_path.clone().into());
            self.paths
                .extend(workspace::build_script(package).map(|it| it.src_path.clone().into()));
        }
    }

    /// The folders in which cargo would find a new target of the package.
    pub fn add_targets(&mut self, package: &Package, folder: &Path) {
        let names: &[&str] =
            if workspace::has_binary(package) { &["src"] } else { &["src", "tests", "examples"] };
        self.paths.extend(names.iter().map(|name| folder.join(name)));
    }

    /// The sources of every package that the check has built from a folder.
    pub fn add_build(&mut self, log: &Log, project: &Project) {
        for artifact in &log.artifacts {
            let manifest = artifact.manifest_path.as_std_path();
            self.paths.insert(manifest.to_owned());
            let source = artifact.target.src_path.as_std_path();
            match project.ir_of(artifact) {
                Some(ir) => self.paths.extend(sources_in(&ir.file("d"), &project.root)),
                None if artifact.target.is_custom_build() => {
                    let runs = log.scripts.iter().filter(|it| it.package_id == artifact.package_id);
                    runs.for_each(|run| self.add_script(run, source, manifest));
                }
                // A macro, or a crate that one uses.
                None => self.paths.extend(source.parent().map(Path::to_owned)),
            }
        }
    }

    /// What a build script has asked to be run again for, since it may generate code from that.
    fn add_script(&mut self, run: &BuildScript, source: &Path, manifest: &Path) {
        let folder = manifest.parent().unwrap_or(manifest);
        let output = run.out_dir.as_std_path().with_file_name("output");
        let output = files::read_text(&output).unwrap_or_default();
        let directives = output.lines().filter_map(|line| {
            let directive = line.strip_prefix("cargo:")?.trim_start_matches(':');
            directive.strip_prefix("rerun-if-")?.split_once('=')
        });
        let directives = Vec::from_iter(directives);
        if directives.is_empty() {
            self.add_default_of(source, folder);
        }
        let changed = directives.iter().filter(|(what, _)| *what == "changed");
        self.paths.extend(changed.map(|(_, path)| folder.join(path)));
        self.paths.insert(source.to_owned());
    }

    /// Cargo runs a script that names no inputs after any change in its package. Ours would turn
    /// that off for the rest of the script, so if there is a rest, the package is an input too.
    pub fn add_default_of(&mut self, script: &Path, folder: &Path) {
        let source = files::read_text(script).unwrap_or_default();
        let brackets = workspace::code_in(&source).map(|line| line.matches('(').count());
        // Those of `main()` and `build()`.
        if brackets.sum::<usize>() > 2 {
            let is_hidden = |path: &PathBuf| {
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            };
            let entries = files::list(folder).unwrap_or_default().into_iter();
            self.paths.extend(entries.filter(|it| !is_hidden(it) && !is_target_folder(it)));
        }
    }

    /// A missing file, or one that the build writes, would make every build run the script.
    pub fn print(&self, target_folder: Option<&Path>) {
        let is_built = |path: &Path| {
            target_folder.is_some_and(|it| path.starts_with(it) || it.starts_with(path))
        };
        for path in self.paths.iter().filter(|path| path.exists() && !is_built(path)) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        for name in &self.variables {
            println!("cargo::rerun-if-env-changed={name}");
        }
    }
}

fn is_target_folder(path: &Path) -> bool {
    path.join("CACHEDIR.TAG").exists()
}

/// The compiler lists each source of a crate on a line of its own, as `path:`.
fn sources_in(list: &Path, root: &Path) -> Vec<PathBuf> {
    let text = files::read_text(list).unwrap_or_default();
    let paths =
        text.lines().filter(|it| !it.starts_with('#')).filter_map(|it| it.strip_suffix(':'));
    paths.map(|path| root.join(path.replace("\\ ", " "))).collect()
}
