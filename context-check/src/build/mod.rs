//! Runs cargo, so that each crate's IR and its summary are written.

mod versions;
pub mod wrapper;

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{self, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_config2::Config;
use cargo_metadata::{Artifact, Message, MetadataCommand, TargetKind};
use rustc_hash::FxHashSet;

use crate::ir::Store;
use crate::libraries::runtime;
use crate::options::Options;

#[derive(Debug)]
pub struct Project {
    pub root: PathBuf,
    /// Where the command builds. It shares nothing with the user's own builds.
    pub folder: PathBuf,
    pub target: String,
    pub rustc: PathBuf,
    users_wrapper: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Built {
    pub libraries: Vec<Store>,
    /// Each executable or test, with its IR.
    pub programs: Vec<(Artifact, Store)>,
    /// The crates that are built from a folder, other than ours. Faults are reported in these.
    pub users_crates: FxHashSet<String>,
}

fn cargo() -> OsString {
    env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

impl Project {
    pub fn find(options: &Options) -> Result<Self> {
        let metadata =
            MetadataCommand::new().no_deps().other_options(options.for_project.clone()).exec();
        let metadata = metadata.context("can't read the project")?;
        let config = Config::load()?;
        let target = match &config.build_target_for_cli(&options.target)?[..] {
            [] => config.host_triple()?.to_owned(),
            [target] => target.clone(),
            _ => bail!("the configuration names several targets: choose one with `--target`"),
        };
        let target_dir =
            options.target_dir.clone().unwrap_or_else(|| metadata.target_directory.into());
        Ok(Self {
            root: metadata.workspace_root.into(),
            // Cargo does not know of the wrapper's flags, and would not rebuild when they change.
            folder: path::absolute(target_dir)?.join("context").join(env!("CARGO_PKG_VERSION")),
            target,
            rustc: config.build.rustc.unwrap_or_else(|| "rustc".into()),
            users_wrapper: config.build.rustc_wrapper,
        })
    }

    /// Keeps an editor's run from replacing the IR that a terminal's is reading, until it is dropped.
    pub fn lock(&self, on_waiting: impl FnOnce()) -> Result<File> {
        fs::create_dir_all(&self.folder)?;
        let file = File::create(self.folder.join("lock"))?;
        if file.try_lock().is_err() {
            on_waiting();
            file.lock()?;
        }
        Ok(file)
    }

    /// Gives `pass_on` each line that cargo prints, except the last.
    pub fn build(&self, options: &Options, mut pass_on: impl FnMut(&str)) -> Result<Built> {
        let format = options.json_format.as_deref().unwrap_or("json-render-diagnostics");
        let mut command = Command::new(cargo());
        // With a target named, the wrapper can tell the program from build scripts and macros.
        command.args(["check", "--message-format", format, "--target", &self.target]);
        command.args(&options.for_project).args(&options.for_build);
        command.env("CARGO_TARGET_DIR", &self.folder).env("CARGO_BUILD_BUILD_DIR", &self.folder);
        wrapper::install(&mut command, self.users_wrapper.as_deref())?;
        let mut child = command.stdout(Stdio::piped()).spawn().context("can't run cargo")?;

        let mut artifacts = Vec::new();
        for line in BufReader::new(child.stdout.take().expect("it is piped")).lines() {
            let line = line?;
            match serde_json::from_str(&line) {
                Ok(Message::BuildFinished(_)) => continue,
                Ok(Message::CompilerArtifact(artifact)) => artifacts.push(artifact),
                _ => {}
            }
            pass_on(&line);
        }
        ensure!(child.wait()?.success(), "nothing was checked, because the project does not build");
        self.sort(artifacts)
    }

    fn sort(&self, mut artifacts: Vec<Artifact>) -> Result<Built> {
        // Cargo lists them as they finish.
        artifacts.sort_by_cached_key(|artifact| {
            (artifact.profile.test, artifact.target.src_path.clone(), artifact.filenames.clone())
        });
        let mut built = Built::default();

        for artifact in artifacts {
            let Some(ir) = self.ir_of(&artifact) else { continue };
            versions::confirm(&artifact)?;
            let name = artifact.target.name.replace('-', "_");

            if artifact.package_id.repr.starts_with("path+") && !runtime::is_ours(&name) {
                built.users_crates.insert(name);
            }
            let is_executable =
                artifact.target.crate_types.iter().any(|it| it.to_string() == "bin");
            if artifact.profile.test || is_executable {
                built.programs.push((artifact, ir));
            } else {
                built.libraries.push(ir);
            }
        }
        Ok(built)
    }

    /// `None` for what is built to run in the compiler.
    fn ir_of(&self, artifact: &Artifact) -> Option<Store> {
        let for_target = self.folder.join(&self.target);
        let metadata = artifact
            .filenames
            .iter()
            .find(|file| file.extension() == Some("rmeta") && file.starts_with(&for_target))?;
        let stem = metadata
            .file_stem()?
            .strip_prefix("lib")
            .filter(|_| !artifact.target.is_kind(TargetKind::ProcMacro))?;
        Some(Store::new(metadata.parent()?, stem))
    }
}
