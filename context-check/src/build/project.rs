//! The workspace to check, the compiler to check it with, and where the check keeps its files.

use std::env;
use std::fs::File;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::Metadata;

use super::wrapper;
use crate::{files, ir};

/// What cargo's configuration says, or what cargo tells a build script.
#[derive(Debug)]
pub struct Toolchain {
    pub rustc: PathBuf,
    /// `None` for the host.
    pub target: Option<String>,
    pub users_wrapper: Option<PathBuf>,
    pub host_linker: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Project {
    pub root: PathBuf,
    /// Where the check builds. It shares nothing with the user's own builds.
    pub folder: PathBuf,
    pub target: String,
    pub toolchain: Toolchain,
    /// Differs for each compiler.
    compiler_id: u32,
}

impl Project {
    pub fn new(root: &Path, target_folder: &Path, toolchain: Toolchain) -> Result<Self> {
        let version = output_of(Command::new(&toolchain.rustc).arg("-vV"))?;
        let host = version.lines().find_map(|line| line.strip_prefix("host: "));
        let target = match toolchain.target.clone().filter(|target| target != "host-tuple") {
            Some(target) => target,
            None => host.context("the compiler does not name its host")?.to_owned(),
        };
        // Cargo does not know of the wrapper's flags or of our summaries, and would not rebuild when
        // they change. A dependency on a git branch changes them without changing the version.
        let format = short_hash(&[wrapper::SOURCE, wrapper::STUB, ir::FORMAT]);
        let name = format!("{}-{format:08x}", env!("CARGO_PKG_VERSION"));
        Ok(Self {
            root: root.to_owned(),
            folder: path::absolute(target_folder)?.join("context").join(name),
            compiler_id: short_hash(&[&version]),
            target,
            toolchain,
        })
    }

    /// Keeps an editor's run from replacing the IR that a terminal's is reading, until it is dropped.
    pub fn lock(&self, on_waiting: impl FnOnce()) -> Result<File> {
        files::make_folder(&self.folder)?;
        let path = self.folder.join("lock");
        let cannot = || format!("can't lock {}", path.display());
        let file = File::create(&path).with_context(cannot)?;
        if file.try_lock().is_err() {
            on_waiting();
            file.lock().with_context(cannot)?;
        }
        Ok(file)
    }

    pub(super) fn tools(&self) -> PathBuf {
        self.folder.join("tools")
    }

    /// For what holds as long as the target and the compiler stay the same.
    pub fn tools_for_target(&self) -> PathBuf {
        self.output().join(format!("{:08x}", self.compiler_id))
    }

    /// Where cargo puts the crates that are compiled for the target.
    pub(super) fn output(&self) -> PathBuf {
        self.folder.join(&self.target)
    }
}

fn short_hash(texts: &[&str]) -> u32 {
    files::hash(texts.concat().as_bytes()) as u32
}

/// Cargo, without what an outer cargo has told this process about its own package and compiler.
pub fn cargo() -> Command {
    const PREFIXES: [&str; 5] =
        ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_MANIFEST_", "CARGO_PKG_", "CARGO_PRIMARY_"];

    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| PREFIXES.iter().any(|it| name.starts_with(it))) {
            cargo.env_remove(name);
        }
    }
    cargo
        .env_remove("CARGO_CRATE_NAME")
        .env_remove("OUT_DIR")
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    cargo
}

/// The workspace's own packages.
pub fn metadata(options: &[String]) -> Result<Metadata> {
    let mut cargo = cargo();
    cargo.args(["metadata", "--no-deps", "--format-version=1"]).args(options);
    let text = output_of(&mut cargo).context("can't read the project")?;
    Ok(serde_json::from_str(&text)?)
}

/// What the command prints. If it fails, the error has its messages.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output();
    let output =
        output.with_context(|| format!("can't run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
